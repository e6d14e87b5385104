import type { Situation } from './model.js';

export type ReadinessPlan = {
  /** A member that is not Ready, in a run that other hosts can finish without it. */
  readonly sick: boolean;
  /** Whether a failure of its runtime stops every host. That of a sick member does not hold up a join. */
  readonly stops_rollout: boolean;
  /** Seconds to wait until the node is Ready, unless its runtime's files change. */
  readonly wait: number;
};

/** For a member that gives no reason to expect more. */
const GRACE = 10;

/** `starts` is set if the run starts the node's kubelet or its runtime. */
export function planReadiness({ declared, cluster, host, membership }: Situation, starts: boolean): ReadinessPlan {
  const { node_ready_timeout: timeout, cluster_must_exist, prepare_upgrade, prepare_members_only } = declared.settings;
  const sick = membership.member && !membership.node?.ready;
  const isYoung = membership.unfinished || host.machine.clock.read - host.kubelet.joinedAt < timeout;
  const awaitsNetwork = !cluster_must_exist && !cluster?.nodes.some(({ ready }) => ready);
  const isComing = !sick || isYoung || awaitsNetwork || (starts && !host.kubelet.failing);
  return {
    sick: sick && !prepare_upgrade,
    stops_rollout: !sick || prepare_members_only,
    wait: isComing ? timeout : Math.min(timeout, GRACE),
  };
}
