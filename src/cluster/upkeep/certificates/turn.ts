// A member's turn in the renewal: when it comes, and whether its restarts are safe.
import { valueAt } from '../../observe/documents.js';
import type { Situation } from '../../plan/model.js';
import { canSpare } from '../../plan/quorum.js';
import { serversAsVoters } from '../../plan/removal.js';
import { kubeletFault } from '../../reconfigure/health.js';
import { judged } from './upkeep.js';
import { type Work, workOf } from './work.js';

export type Turn = Work & {
  /** A host that is down already goes before the control plane's others, and stops no other worker. */
  readonly turn: 'sick_control_plane' | 'control_plane' | 'workers' | 'sick_workers';
  readonly kubelet_port: number;
  /** Why the host cannot be spared. Empty if it can. */
  readonly objection: string;
};

/** k3s's etcd runs in the service, and only its node shows whether it serves. */
function serviceObjection({ cluster, membership: { name } }: Situation): string {
  const servers = serversAsVoters(cluster?.nodes ?? []);
  const self = servers.find((server) => server.name === name);
  if (!self || canSpare(servers, self)) return '';
  const down = servers.flatMap((server) => (server.healthy ? [] : server.name));
  return `Restarting ${name} would break etcd's quorum, since ${down.join(', ')} is not Ready. Repair that first.`;
}

export function turnOf(situation: Situation): { work: Turn | { any: false }; warning?: string } {
  const { cluster, distribution, host, membership } = situation;
  const found = judged(situation);
  if (!found || !cluster) return { work: { any: false } };
  const work = workOf(found.verdicts, found.held, distribution, cluster.configuration);
  const isSick = !membership.node?.ready || found.verdicts.some(({ state }) => state === 'expired');
  const group = membership.node?.control_plane ? 'control_plane' : 'workers';
  // Only the kubelet would start a component again.
  const fault = work.restarts.length > 0 && !work.kubelet?.expired && kubeletFault(host.kubelet, host.running);
  const port = host.kubelet.flags?.port ?? valueAt(host.kubelet.config ?? cluster.kubelet, 'port');
  return {
    work: {
      ...work,
      restarts: fault ? [] : work.restarts,
      turn: isSick ? `sick_${group}` : group,
      kubelet_port: Number(port) || 10250,
      objection: work.restarts_service ? serviceObjection(situation) : '',
    },
    warning: fault
      ? `The kubelet is ${fault}, so ${work.restarts.join(', ')} cannot be restarted yet. Apply again once it runs.`
      : undefined,
  };
}
