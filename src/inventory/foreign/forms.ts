// The forms in which other tools write a value, and how it becomes part of a setting.
import { asBoolean, type Dict, Float, isDict, own, type Value } from '../../document/value.js';

/** The value as tsplay writes it, or undefined if it has another form. */
export type Form<T extends Value = Value> = (value: Value) => T | undefined;

/** One line of a table: the other tool's name, where it goes, its form, and the values that tsplay has anyway. */
export type Field = readonly [from: string, to: string, form: Form, ...usual: Value[]];

/** A setting that is not translated, and needs no warning at these values. */
export const untranslated = (from: string, ...usual: Value[]): Field => [from, '', () => undefined, ...usual];

/** A key that needs no warning at any value, since the tool fills it in itself. */
export const ignored = (from: string): Field => [from, '', (value) => value];

export const text: Form<string> = (value) =>
  value === null || Array.isArray(value) || isDict(value) ? undefined : String(value);

export const integer: Form<number> = (value) => (/^-?\d+$/.test(text(value) ?? '') ? Number(value) : undefined);

export const truth: Form<boolean> = asBoolean;

/** A flag takes true and false as text. */
export const truthText: Form<string> = (value) => asBoolean(value)?.toString();

export const mapping: Form<Dict> = (value) => (isDict(value) ? value : undefined);

export function listOf<T extends Value>(form: Form<T>): Form<T[]> {
  return (value) => {
    const items = Array.isArray(value) ? value.map(form) : [undefined];
    return items.every((item) => item !== undefined) ? items : undefined;
  };
}

/** A list, or one text with commas. */
export const texts: Form<string[]> = (value) =>
  typeof value === 'string' ? value.split(',').flatMap((part) => part.trim() || []) : listOf(text)(value);

export const joined: Form<string> = (value) => texts(value)?.join(',');

/** A mapping whose values all have one form. A name that comes twice would lose a value, so it has no form. */
function dictFrom<T extends Value>(
  pairs: readonly Value[][] | undefined,
  form: Form<T>,
): Record<string, T> | undefined {
  const entries = pairs?.map(([name = null, value = null]) => [text(name) ?? '', form(value)] as const) ?? [];
  const isSound = entries.every(([name, value]) => /^\w[\w./-]*$/.test(name) && value !== undefined);
  const dict = Object.fromEntries(entries) as Record<string, T>;
  return pairs && isSound && Object.keys(dict).length === entries.length ? dict : undefined;
}

/** `name=value`, with or without dashes and quotes, or `{name, value}`. A bare name is true. */
function pairOf(item: Value): Value[] {
  if (isDict(item)) return [item.name ?? item.Name ?? null, item.value ?? item.Value ?? null];
  const [, name = '', value = 'true'] = /^-*([^=\s]*)(?:[=\s](.*))?$/s.exec(text(item)?.trim() ?? '') ?? [];
  return [name, value.replace(/^(["'])(.*)\1$/s, '$2')];
}

function pairsOf(value: Value): Value[][] | undefined {
  if (isDict(value)) return Object.entries(value);
  const words = (item: Value): Value[] => (typeof item === 'string' ? item.trim().split(/\s(?=--)/) : [item]);
  return Array.isArray(value) || typeof value === 'string' ? [value].flat().flatMap(words).map(pairOf) : undefined;
}

/** Names with values, such as a program's flags: a mapping, a list of pairs, or a command line. */
export const flags: Form<Record<string, string>> = (value) => dictFrom(pairsOf(value), text);

export const gates: Form<Record<string, boolean>> = (value) =>
  dictFrom(pairsOf(typeof value === 'string' ? value.split(',') : value), truth);

/** Feature gates as one flag. */
export const gatesText: Form<string> = (value) => {
  const found = gates(value);
  return (
    found &&
    Object.entries(found)
      .map(([name, isOn]) => `${name}=${isOn}`)
      .join(',')
  );
};

/** A folder for a static pod. Go's own spelling has capitals. */
const volume: Form<Dict> = (value) => {
  if (!isDict(value)) return undefined;
  const entries = Object.entries(value).map(([key, part]) => [key.replace(/^./, (first) => first.toLowerCase()), part]);
  const { name, hostPath, mountPath, readOnly, pathType }: Dict = Object.fromEntries(entries);
  if (!name || !hostPath || !mountPath) return undefined;
  return {
    name,
    hostPath,
    mountPath,
    ...(truth(readOnly ?? false) && { readOnly: true }),
    ...(pathType && { pathType }),
  };
};

/** sealos writes each twice. For kubeadm, the last of a name counts. */
export const volumes: Form<Dict[]> = (value) => {
  const found = listOf(volume)(value);
  return found && [...new Map(found.map((each) => [each.name, each])).values()];
};

/** The host and port of a registry that may be written as a URL. */
export function registryHost(written: string): string {
  return written.replace(/^https?:\/\//, '').replace(/\/.*/s, '');
}

/** Whether a value says nothing. False and 0 do say something. */
export function isBlank(value: Value | undefined): boolean {
  if (Array.isArray(value) || isDict(value)) return Object.values(value).every(isBlank);
  return value === undefined || value === null || value === '';
}

/** Whether a value is one of those given, however it spells a number or a boolean. */
export function isAmong(value: Value, usual: readonly Value[]): boolean {
  const spelt = (each: Value): string =>
    each instanceof Float ? String(each.value) : (text(each) ?? JSON.stringify(each));
  return usual.some((each) => (typeof each === 'boolean' ? truth(value) === each : spelt(value) === spelt(each)));
}

/** A value under the keys of a dotted path. */
export function nested(keys: readonly string[], value: Value): Value {
  return keys.reduceRight((inner: Value, key) => ({ [key]: inner }), value);
}

/** Two parts of one setting. Mappings merge at every depth, lists add up, and otherwise the later one wins. */
export function combined(earlier: Value | undefined, later: Value): Value {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...new Set([...earlier, ...later])];
  if (!isDict(earlier) || !isDict(later)) return later;
  const entries = Object.entries(later).map(([key, value]) => [key, combined(own(earlier, key), value)]);
  return { ...earlier, ...Object.fromEntries(entries) };
}

const CLUSTER = 'kubeadm_cluster_configuration';

/** Where the flags of the control plane's programs go. */
export const API_SERVER = `${CLUSTER}.apiServer`;
export const API_SERVER_FLAGS = `${API_SERVER}.extraArgs`;
export const CONTROLLER = `${CLUSTER}.controllerManager`;
export const CONTROLLER_FLAGS = `${CONTROLLER}.extraArgs`;
export const SCHEDULER = `${CLUSTER}.scheduler`;
export const SCHEDULER_FLAGS = `${SCHEDULER}.extraArgs`;
export const KUBELET = 'kubeadm_kubelet_configuration';
