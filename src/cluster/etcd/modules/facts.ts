import { type Context, type Dict, type Plan, TaskFailure } from '../../../modules/authoring.js';
import type { Scope } from '../../../template/template.js';
import { dictAt, playHosts, variablesOf } from '../inventory.js';
import type { Compared, Group, Member, Participant, Spec, Verdict } from '../model.js';
import type { Ca } from '../plan/ca.js';
import type { Client } from '../plan/client.js';
import type { Comparison } from '../plan/drift.js';
import type { Membership, Retirement } from '../plan/membership.js';
import type { Restore } from '../plan/restore.js';
import type { Rollout, Turn } from '../plan/rollout.js';
import type { Snapshot } from '../plan/snapshot.js';
import type { Start } from '../plan/start.js';
import type { Release } from '../release.js';

/** All that the modules tell each other and the role's steps. */
export interface Facts {
  /** etcd_data_dir as the host's own tasks see it, for the host that surveys it. */
  etcd_own_data_dir: string;
  /** `delegate` is the host on which etcdctl runs for the whole cluster. */
  etcd_group: Group & { delegate: string; is_running: boolean; ca_keeper: string | null };
  etcd_self: Participant & { tls: boolean; local_url: string; certificate_names: string[]; release: Release };
  /** What the cluster answered when it was last asked. Empty if no member did. */
  etcd_members: Member[];
  etcd_process: Comparison;
  etcd_is_ours: boolean;
  etcd_last_good: Spec | null;
  etcd_ca: { is_given: boolean; pair: Ca | null };
  etcd_start: Start;
  etcd_membership: Membership;
  etcd_join: { peers: string };
  etcd_retirement: Retirement;
  etcd_rollout: Rollout;
  etcd_turn: Turn;
  etcd_snapshot: Snapshot;
  etcd_snapshot_copy: string;
  etcd_restore: Restore & { file: string; host: string };
  etcd_client: Client;
}

export function factIfAny<K extends keyof Facts>(scope: Scope, name: K, host?: string): Facts[K] | undefined {
  const facts = host === undefined ? scope.get('ansible_facts') : dictAt(variablesOf(scope, host), 'ansible_facts');
  return (facts as Partial<Facts> | undefined)?.[name];
}

export function fact<K extends keyof Facts>(scope: Scope, name: K, host?: string): Facts[K] {
  const found = factIfAny(scope, name, host);
  if (found !== undefined) return found;
  throw new TaskFailure(
    `${name} is not known yet: run the phases of the role etcd in the order of playbooks/etcd.yaml`,
  );
}

export const participants = (scope: Scope): Participant[] =>
  playHosts(scope).map((host) => fact(scope, 'etcd_self', host));

export const compared = (scope: Scope): Compared[] =>
  participants(scope).map((participant) => {
    const { runs, drift } = fact(scope, 'etcd_process', participant.host);
    return { ...participant, running: runs !== null, drift };
  });

/** The traits of a module that ends with `conclude`. */
export const SETS_FACTS = { control: true, setsFacts: true } as const;

/** Warns, fails with every refusal, or else sets the facts. They stay out of the result, as some hold secrets. */
export function conclude(context: Context, facts: Partial<Facts>, verdict: Verdict = { refusals: [] }): Plan {
  for (const warning of verdict.warnings ?? []) context.warn(warning);
  if (verdict.refusals.length > 0) throw new TaskFailure([...new Set(verdict.refusals)].join('\n'));
  context.controller.setFacts(facts as Dict);
  return { result: { changed: false } };
}
