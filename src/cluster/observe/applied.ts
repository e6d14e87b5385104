// The record of what tsplay set, and of what was there before. It tells "taken out of the inventory" from "never ours".
import type { Value } from '../../document/value.js';
import type { Settings } from '../settings/groups.js';
import { parsed, Unreadable } from './answers.js';

const FORMAT = 1;

/** kubeadm's ClusterConfiguration, the kubelet's config and flags, kube-proxy's config, the kernel, and the rest. */
const AREAS = ['cluster', 'kubelet', 'flags', 'proxy', 'sysctl', 'node'] as const;
export type Area = (typeof AREAS)[number];

/** One declared value. Null says that the key is to be absent. */
export type Leaf = { readonly setting: keyof Settings | null; readonly path: readonly string[]; readonly value: Value };

export type Entry = Leaf & { readonly before: Value };

export type Applied = { readonly [A in Area]?: readonly Entry[] };

/** An empty text is an empty record. */
export function readApplied(text: string, what: string): Applied {
  if (text === '') return {};
  const { version, ...record } = parsed<Record<string, unknown>>(what, 'JSON', () => Object(JSON.parse(text)));
  if (typeof version === 'number' && version > FORMAT)
    throw new Unreadable(what, `it has format ${version}, which needs a newer tsplay`);
  const isEntry = (each: Entry): boolean => Array.isArray(each.path) && 'value' in each && 'before' in each;
  return parsed(what, `a record of format ${FORMAT}`, () =>
    version === FORMAT && AREAS.every((area) => ((record[area] ?? []) as Entry[]).every(isEntry)) ? record : undefined,
  );
}

/** Empty if there is nothing to record. */
export function appliedText(record: Applied): string {
  const parts = Object.entries(record).filter(([, part]) => part !== undefined && part.length > 0);
  return parts.length === 0 ? '' : `${JSON.stringify({ version: FORMAT, ...Object.fromEntries(parts) })}\n`;
}
