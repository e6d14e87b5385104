// What a plan says of the certificates, besides its differences.
import { groupBy, hostList } from '../../../document/words.js';
import type { Situation } from '../../plan/model.js';
import { endingOf, obstacleLine } from './judge.js';
import { judged } from './upkeep.js';

export interface Expiry {
  readonly first: { host: string; file: string; expires: string } | null;
  readonly lines: string[];
  /** Those that tsplay cannot renew. They are no differences, since a refusal would hold up every other change. */
  readonly warnings: string[];
}

export function expiryOf(situations: readonly Situation[]): Expiry {
  const all = situations.flatMap((situation) =>
    (judged(situation)?.verdicts ?? []).map((verdict) => ({ host: situation.declared.host, verdict })),
  );
  const [first] = all.toSorted((a, b) => a.verdict.until - b.verdict.until);
  const stuck = all.filter(({ verdict }) => verdict.obstacle);
  return {
    first: first
      ? { host: first.host, file: first.verdict.path, expires: new Date(first.verdict.until * 1000).toISOString() }
      : null,
    lines: first ? [`The first certificate ${endingOf(first.verdict)}: ${first.verdict.path} on ${first.host}.`] : [],
    warnings: groupBy(stuck, ({ verdict }) => obstacleLine(verdict)).map(
      (group) => `On ${hostList(group.map(({ host }) => host))}, ${obstacleLine(group[0].verdict)}`,
    ),
  };
}
