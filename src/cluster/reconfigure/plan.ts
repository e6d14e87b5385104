// What "tsplay apply" is to do on a member, besides all that add-node does.

import type { Entry } from '../observe/applied.js';
import type { Cluster } from '../observe/cluster.js';
import { CONTROL_PLANE_LABEL } from '../observe/nodes.js';
import type { Difference, Situation } from '../plan/model.js';
import { controlPlaneDifferences, patchDifferences } from './control-plane.js';
import { proxyLeaves } from './declared.js';
import { healthDifferences } from './health.js';
import { kubeletDifferences, readConfig } from './kubelet.js';
import { isSetUpByTsplay, NO_REPAIR, type OsRepair, planOsRepair } from './os.js';
import { at } from './tree.js';
import { agrees, wishesOf } from './wishes.js';

export type ReconfigurePlan = {
  readonly due: boolean;
  /** Sick control-plane hosts go first, so that the others can be spared. Sick workers go last, and stop no one. */
  readonly turn: 'sick_control_plane' | 'control_plane' | 'workers' | 'sick_workers';
  readonly os: OsRepair;
  readonly installs_cni: boolean;
  /** The argument for "kubectl taint", or empty. */
  readonly taint: string;
};

const TAINT = `${CONTROL_PLANE_LABEL}:NoSchedule`;
const [CNI, SCHEDULABLE] = ['cni_plugins_version', 'schedulable'] as const;

const recorded = ({ host }: Situation, key: string): Entry | undefined =>
  host.applied.node?.find(({ path }) => path[0] === key);

/** A control-plane node that others left untainted stays so: the inventory says nothing against it. */
function taintDifferences(situation: Situation): Difference[] {
  const { declared, membership } = situation;
  if (!declared.isControlPlane || !membership.node?.control_plane || declared.settings.node_taints.includes(TAINT))
    return [];
  const running = membership.node.taints.includes(TAINT);
  const isOurs = isSetUpByTsplay(situation) || recorded(situation, SCHEDULABLE) !== undefined;
  const wanted = !declared.isWorker && (running || isOurs);
  return wanted === running
    ? []
    : [{ setting: null, key: TAINT, of: 'node', component: 'node', declared: wanted, running }];
}

/** Some distributions' builds do not know their own version, and then only the record can. */
function cniDifferences(situation: Situation): Difference[] {
  const { declared, host } = situation;
  const wanted = declared.settings.cni_plugins_version;
  const { cniVersion } = host.running;
  const running = cniVersion === '' ? recorded(situation, CNI)?.value : cniVersion;
  if (!declared.namesCniVersion || running === undefined || running === wanted) return [];
  return [{ setting: CNI, key: 'version', of: 'node', component: 'cni', declared: wanted, running }];
}

function proxyDifferences({ declared, host }: Situation, cluster: Cluster): Difference[] {
  const config = host.running.proxyConfig;
  if (!config) return [];
  return wishesOf(proxyLeaves(declared.settings), cluster.applied.proxy ?? [], readConfig(config))
    .filter(({ path, value }) => !agrees(path, value, at(config, path)))
    .map(({ setting, path, value }) => ({
      ...{ setting, key: path.join('.'), declared: value, running: at(config, path) },
      ...{ of: 'node', component: 'kube-proxy' },
    }));
}

/** The entries about the node itself, once `installsCni` and the taint are done. */
export function nodeEntries(situation: Situation, installsCni: boolean): Entry[] {
  const { settings, isControlPlane, isWorker } = situation.declared;
  const cni: Entry = { setting: CNI, path: [CNI], value: settings.cni_plugins_version, before: null };
  const untaints =
    !situation.membership.member || taintDifferences(situation).length > 0 || recorded(situation, SCHEDULABLE);
  return [
    ...[(installsCni ? cni : recorded(situation, CNI)) ?? []].flat(),
    ...(isControlPlane && isWorker && untaints
      ? [{ setting: null, path: [SCHEDULABLE], value: true, before: false }]
      : []),
  ];
}

export function planReconfigure(situation: Situation): { plan: ReconfigurePlan; differences: Difference[] } {
  const { declared, cluster, membership, distribution } = situation;
  const idle: ReconfigurePlan = { due: false, turn: 'workers', os: NO_REPAIR, installs_cni: false, taint: '' };
  if (!cluster || !membership.member) return { plan: idle, differences: [] };
  const health = healthDifferences(situation, cluster);
  const os = planOsRepair(situation);
  const [taint] = taintDifferences(situation);
  const ofKubeadm = (): Difference[] => [
    ...controlPlaneDifferences(situation, cluster),
    ...patchDifferences(situation),
    ...kubeletDifferences(situation, cluster),
    ...cniDifferences(situation),
    ...proxyDifferences(situation, cluster),
  ];
  const differences = [
    ...health,
    ...(distribution.steps === 'kubeadm' ? ofKubeadm() : []),
    ...os.differences,
    ...(taint ? [taint] : []),
  ];
  const group = declared.isControlPlane || membership.node?.control_plane ? 'control_plane' : 'workers';
  // A rollout that was cut off on a worker goes on as a rollout: if that fails, the others are spared.
  const isSick = health.length > 0 && (group === 'control_plane' || health[0]?.component !== 'rollout');
  return {
    plan: {
      due: differences.some(({ component }) => component !== 'kube-proxy'),
      turn: isSick ? `sick_${group}` : group,
      os: os.repair,
      installs_cni: differences.some(({ component }) => component === 'cni'),
      taint: taint ? `${TAINT}${taint.declared ? '' : '-'}` : '',
    },
    differences,
  };
}
