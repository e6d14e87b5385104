// The plan's rows: each difference, and what closing it takes.
import type { Value } from '../../document/value.js';
import { isSecretName, MASK } from '../../vars/secrets.js';
import { CONTAINERD_CONFIG } from '../host-paths.js';
import { OWN_SERVICES } from '../observe/running.js';
import type { Difference, Situation } from '../plan/model.js';
import type { Plan } from '../plan/plan.js';
import type { RuntimeChanges } from '../plan/runtime-files.js';
import { TABLE } from '../settings/table.js';
import { upkeepRows } from '../upkeep/list.js';
import { bareRow, type Closing, type Phase, type Row, refused } from './row.js';

export const CORDONED = 'node.kubernetes.io/unschedulable:NoSchedule';

const atATime = (count: number): string => (count > 0 ? `${count} at a time` : 'all at once');

function restartOfRuntime({ declared: { settings }, distribution }: Situation): Closing {
  const component = distribution.steps === 'kubeadm' ? 'containerd' : distribution.name;
  return {
    component,
    action: `restarts ${component}, ${atATime(settings.containerd_restart_batch)}`,
    phase: 'members',
  };
}

function closingOf({ setting, component, refusal, of }: Difference, situation: Situation): Closing {
  const { declared, cluster, membership, distribution } = situation;
  const { settings, isControlPlane } = declared;
  const short = component?.replace(/^kube-(?!proxy)/, '') ?? of;
  const effect = setting ? TABLE[setting]?.effect : undefined;
  if (refusal || effect?.kind === 'fixed')
    return refused(short, refusal ?? (effect && 'how' in effect ? effect.how : ''));
  const planes = cluster?.nodes.filter(({ control_plane }) => control_plane).length ?? 0;
  const closing = (action: string, phase: Phase = 'members'): Closing => ({ component: short, action, phase });
  switch (component) {
    case 'kubelet':
      return closing(
        `restarts ${distribution.steps === 'kubeadm' ? 'the kubelet' : distribution.name}, ${atATime(isControlPlane ? 1 : settings.apply_batch)}`,
      );
    case 'kube-proxy':
      return closing('replaces its pods twice, first as a trial', 'proxy');
    case 'rollout':
      return closing('restarts what that had changed');
    case 'os':
    case 'cni':
    case 'node':
      return closing('');
    case undefined:
      break;
    default: {
      const pauses = (component === 'etcd' && planes <= 2) || (component === 'kube-apiserver' && planes === 1);
      const times = setting === 'encryption_secret' ? ' three times' : '';
      return closing(`replaces the pod${times}, 1 at a time${pauses ? '; the API is down meanwhile' : ''}`);
    }
  }
  if (setting === 'kubernetes_version') {
    const does = (cluster?.nodes.length ?? 0) > 1 ? 'drains and upgrades' : 'upgrades';
    return closing(`${does} the node, ${atATime(isControlPlane ? 1 : settings.upgrade_batch)}`, 'upgrade');
  }
  if (effect?.kind === 'drain' && !membership.node?.taints.includes(CORDONED))
    return refused('containerd', "It strands the node's pods. Drain the node first, and uncordon it afterwards.");
  if (setting === 'node_labels' || setting === 'node_taints') return closing('');
  return { ...restartOfRuntime(situation), ...(effect?.kind === 'live' && { action: '' }) };
}

export function rowOf(difference: Difference, situation: Situation): Row {
  const { setting, key } = difference;
  const isSecret = isSecretName(key.replace(/\.value$/, ''));
  const shown = (value: Value): Value => (isSecret && value !== null ? MASK : value);
  const values = { running: shown(difference.running), declared: shown(difference.declared) };
  return { host: situation.declared.host, setting, key, ...values, ...closingOf(difference, situation) };
}

function runtimeRows(
  { steps, runtime, situation }: Plan & { situation: Situation },
  changes: RuntimeChanges,
  told: readonly Row[],
): Row[] {
  const closing = restartOfRuntime(situation);
  const row = (key: string, running: Value, declared: Value): Row =>
    bareRow(situation.declared.host, key, running, declared, closing);
  const isTold = told.some(({ component, action }) => component === closing.component && action !== '');
  const files = changes.paths
    .filter((path) => !runtime.programs.includes(path) && !(isTold && path === CONTAINERD_CONFIG))
    .map((path) =>
      row(
        path,
        runtime.found.has(path) ? 'other content' : null,
        changes.undeclared.includes(path) ? null : 'as declared',
      ),
    );
  if (files.length > 0 || isTold) return files;
  if (steps.containerd?.healthy === false) return [row('service', 'not serving', 'serving')];
  return runtime.unsettled ? [row('process', 'not known to run with its files', 'restarted')] : [];
}

/** Everything about one host. `changes` are those of its container runtime's files, and `owed` names handlers. */
export function rowsOf(
  planned: Plan & { situation: Situation },
  changes: RuntimeChanges,
  owed: readonly string[] = [],
): Row[] {
  const { situation, differences, steps } = planned;
  const { declared, cluster, host, membership } = situation;
  const node = (key: string, running: Value, wanted: Value, action: string, phase: Phase): Row =>
    bareRow(declared.host, key, running, wanted, { component: 'node', action, phase });
  const role = declared.isControlPlane ? 'a control-plane host' : 'a worker';
  if (!membership.member) {
    const action = steps.join.founder === declared.host ? 'creates the cluster' : `joins as ${role}`;
    return [
      node('member', false, true, steps.join.reset ? `is reset, and ${action}` : action, cluster ? 'join' : 'create'),
      ...upkeepRows(situation),
    ];
  }
  // Without a network no node turns Ready, however often its kubelet is restarted.
  const lacksNetwork =
    !cluster?.nodes.some(({ ready }) => ready) && (steps.pod_network.may_declare !== '' || declared.manifest !== '');
  const rows = differences
    .filter(({ of }) => of === 'node')
    .map((each) => rowOf(each, situation))
    .map(
      (row): Row =>
        lacksNetwork && row.running === 'NotReady'
          ? { ...row, action: 'sets up the pod network', phase: 'create' }
          : row,
    );
  const services = host.running.stoppedServices.filter((name) =>
    name === OWN_SERVICES.relay ? steps.relay : cluster?.podNetwork,
  );
  const upgrade: Closing = declared.settings.kubernetes_version
    ? { component: 'node', action: 'finishes it', phase: 'upgrade' }
    : refused('node', 'Set kubernetes_version to the version that it was going to.');
  return [
    ...rows,
    ...runtimeRows(planned, changes, rows),
    ...upkeepRows(situation),
    ...(changes.needed ? [] : owed.map((name) => node(name, 'owed', 'done', 'runs that handler', 'members'))),
    ...services.map((name) => node(name, 'stopped', 'running', 'starts it', 'members')),
    ...(host.kubelet.flags && !host.kubelet.enabled
      ? [node('kubelet at boot', 'disabled', 'enabled', '', 'members')]
      : []),
    ...(membership.unfinished ? [node('the join', 'cut off', 'finished', 'finishes it', 'join')] : []),
    ...(host.upgrading && !steps.upgrade.needed
      ? [bareRow(declared.host, 'the upgrade', 'cut off', 'finished', upgrade)]
      : []),
    ...(declared.isControlPlane && !membership.node?.control_plane
      ? [bareRow(declared.host, 'role', 'a worker', role, refused('node', 'Remove the node and add it again.'))]
      : []),
  ];
}
