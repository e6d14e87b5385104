// Compares a declared document of Kubernetes with the one that runs.
import { isDeepStrictEqual } from 'node:util';
import { type Dict, Float, isDict, own, type Value } from '../../document/value.js';
import { isEmpty } from './merge.js';
import type { Difference } from './model.js';

/** Kubernetes leaves these out when they are false or 0. For its other settings, absent may mean a default of true. */
const OMITTED_WHEN_ZERO = [
  ...['disabled', 'enableContentionProfiling', 'evictionMaxPodGracePeriod', 'kernelMemcgNotification', 'podsPerCore'],
  ...['protectKernelDefaults', 'readOnly', 'readOnlyPort', 'runOnce', 'seccompDefault', 'serverTLSBootstrap'],
];

/** The tool that made the cluster may have put items of its own in these. */
const SHARED_LISTS = ['certSANs', 'serverCertSANs', 'peerCertSANs', 'extraVolumes'];

const MILLISECONDS: Readonly<Record<string, number>> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Kubernetes writes "90s" back as "1m30s". */
export function canonical(value: Value): unknown {
  if (typeof value !== 'string' || !/^([\d.]+(h|ms|m|s))+$/.test(value)) return JSON.parse(JSON.stringify(value));
  const parts = [...value.matchAll(/([\d.]+)(h|ms|m|s)/g)].map(
    ([, count, unit = '']) => Number(count) * (MILLISECONDS[unit] ?? 0),
  );
  return `${Math.round(parts.reduce((sum, part) => sum + part, 0))}ms`;
}

export type Mismatch = Pick<Difference, 'key' | 'declared' | 'running'>;

/** Each declared key that has another value. Keys that are not declared do not count. */
export function mismatches(declared: Dict, running: Dict, prefix: string = ''): Mismatch[] {
  return Object.entries(declared).flatMap(([key, value]) => {
    const found = own(running, key) ?? null;
    if (isDict(value) && (isDict(found) || found === null)) return mismatches(value, found ?? {}, `${prefix}${key}.`);
    const isZero = value === false || value === 0 || (value instanceof Float && value.value === 0);
    const leftOut = found === null && (isZero ? OMITTED_WHEN_ZERO.includes(key) : isEmpty(value));
    const isThere = (item: Value): boolean =>
      [found]
        .flat()
        .some((other) => (isDict(item) && isDict(other) ? mismatches(item, other).length === 0 : item === other));
    const isAmong = SHARED_LISTS.includes(key) && Array.isArray(value) && value.every(isThere);
    return leftOut || isAmong || isDeepStrictEqual(canonical(value), canonical(found))
      ? []
      : [{ key: `${prefix}${key}`, declared: value, running: found }];
  });
}
