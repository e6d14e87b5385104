import { textAt } from '../../observe/documents.js';
import type { Observed } from '../../plan/model.js';
import { cannotBackUp } from './timer.js';

/**
 * The host that saves a backup before an upgrade to `to` (with its "v"), or why none does. Only the run that begins an
 * upgrade takes one, so that those which go on with it do not push it out.
 */
export function upgradeBackup(
  planes: readonly (readonly [string, Observed])[],
  to: string,
): { host: string; skip_reason: string } {
  const none = (skip_reason: string): { host: string; skip_reason: string } => ({ host: '', skip_reason });
  const { cluster, distribution } = planes[0]?.[1] ?? {};
  if (!cluster || !distribution) return none('no control-plane host is in this run');
  if (distribution.steps !== 'kubeadm') return none(`${distribution.name} takes its own snapshots`);
  const obstacle = cannotBackUp(cluster);
  if (obstacle) return none(obstacle);
  const versions = [
    `v${cluster.version}`,
    textAt(cluster.configuration, 'kubernetesVersion'),
    ...cluster.nodes.flatMap(({ control_plane, version }) => (control_plane ? version : [])),
  ];
  if (versions.includes(to) || planes.some(([, { host }]) => host.upgrading))
    return none(`the control plane is at ${to}, or an earlier run began its upgrade`);
  const withEtcd = planes.filter(([, { host }]) => host.running.manifests.has('etcd'));
  const [host] = withEtcd.find(([, each]) => each.host.running.processes.size === 4) ?? withEtcd[0] ?? [];
  return host ? { host, skip_reason: '' } : none('no host of this run has etcd as a static pod');
}
