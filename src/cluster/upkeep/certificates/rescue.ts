// Whether certificates are why no API server answers, and what brings it back.
import { basename } from 'node:path';
import { groupBy, hostList } from '../../../document/words.js';
import { dayOf, obstacleLine, type Verdict } from './judge.js';

export interface Examined {
  readonly host: string;
  readonly verdicts: readonly Verdict[];
  /** Why its clock is not to be trusted. Empty if it is. */
  readonly doubt: string;
}

/**
 * What is only due waits for the plan. A file that the API server has not loaded counts, since a rescue may have been
 * cut off there. etcd is left running, so that it keeps whatever quorum it has.
 */
export const forRescue = (verdicts: readonly Verdict[]): Verdict[] =>
  verdicts.filter(
    (each) =>
      each.state === 'expired' || (each.state === 'unloaded' && each.kind === 'kubeadm' && each.holder !== 'etcd'),
  );

const isCause = (verdict: Verdict): boolean =>
  verdict.kind === 'kubeadm' && verdict.state === 'unloaded'
    ? verdict.holder === 'kube-apiserver'
    : verdict.state === 'expired' && !verdict.path.endsWith('/super-admin.conf');

export interface Diagnosis {
  readonly cause: string[];
  /** What stands in the way of a rescue. */
  readonly refusals: string[];
}

/** Null if the certificates are not the cause. */
export function diagnose(hosts: readonly Examined[]): Diagnosis | null {
  const ill = hosts
    .map((each) => ({ ...each, verdicts: each.verdicts.filter(isCause) }))
    .filter(({ verdicts }) => verdicts.length > 0);
  if (ill.length === 0) return null;
  const shared = (linesOf: (each: Examined) => string[]): string[] =>
    groupBy(
      ill.flatMap((each) => linesOf(each).map((line) => ({ host: each.host, line }))),
      ({ line }) => line,
    ).map((group) => `${hostList(group.map(({ host }) => host))}: ${group[0].line}`);
  const stateOf = ({ state, until }: Verdict): string =>
    state === 'expired' ? `expired on ${dayOf(until)}` : 'renewed, but not loaded';
  return {
    cause: shared(({ verdicts }) =>
      groupBy(verdicts, stateOf).map(
        (group) =>
          `${group.map(({ path }) => path.match(/\/(etcd\/[^/]+)$/)?.[1] ?? basename(path)).join(', ')} ${stateOf(group[0])}`,
      ),
    ),
    refusals: shared(({ verdicts, doubt }) =>
      doubt ? [doubt] : verdicts.filter(({ obstacle }) => obstacle).map(obstacleLine),
    ),
  };
}
