import { inputError, type Position } from '../document/diagnostic.js';
import { type Dict, Float, isDict, OMIT, put, type Value } from '../document/value.js';
import { unlessUndefined } from '../template/source.js';
import type { Scope } from '../template/template.js';
import { Deferred, type Definition, type Layer, type Raw, type RawDict } from './layer.js';

const MAX_DEPTH = 300;

/** Whether a list or mapping is plain data already. Such a one is shared by every host instead of being copied. */
const plainness = new WeakMap<object, boolean>();

export function isPlain(raw: Raw): raw is Value {
  if (typeof raw !== 'object' || raw === null || raw instanceof Float) return true;
  if (raw instanceof Deferred) return false;
  let plain = plainness.get(raw);
  if (plain === undefined) {
    plain = Object.values(raw).every(isPlain);
    plainness.set(raw, plain);
  }
  return plain;
}

/** Renders and decrypts everything in a declared value. Entries and items that render to `omit` are left out. */
export function resolveRaw(raw: Raw, scope: Scope): Value {
  if (raw instanceof Deferred) return raw.resolve(scope);
  if (isPlain(raw)) return raw;
  if (Array.isArray(raw)) return raw.map((item) => resolveRaw(item, scope)).filter((item) => item !== OMIT);
  const dict: Dict = {};
  for (const [key, item] of Object.entries(raw)) {
    const value = resolveRaw(item, scope);
    if (value !== OMIT) put(dict, key, value);
  }
  return dict;
}

/** A mapping without the entries that read something undefined. Any other value is rendered whole or not at all. */
export function definedEntries(raw: Raw, scope: Scope): Value | undefined {
  if (raw instanceof Deferred || !isDict(raw)) return unlessUndefined(() => resolveRaw(raw, scope));
  const dict: Dict = {};
  for (const [key, item] of Object.entries(raw)) {
    const value = unlessUndefined(() => resolveRaw(item, scope));
    if (value !== undefined && value !== OMIT) put(dict, key, value);
  }
  return dict;
}

export function* deferredIn(raw: Raw): Iterable<Deferred> {
  if (raw instanceof Deferred) yield raw;
  else if (!isPlain(raw)) for (const item of Object.values(raw as RawDict)) yield* deferredIn(item);
}

/** A declared value with each scalar, template and vault replaced by what `show` makes of it. */
export function mapLeaves(raw: Raw, show: (leaf: Raw) => Value, depth: number = 0): Value {
  // Only a lazy mapping can be this deep: a variable that holds hostvars, which holds that variable.
  if (depth > MAX_DEPTH) throw inputError('a variable holds itself through hostvars');
  if (Array.isArray(raw)) return raw.map((item) => mapLeaves(item, show, depth + 1));
  if (!isDict(raw)) return show(raw);
  return Object.fromEntries(Object.entries(raw).map(([key, item]) => [key, mapLeaves(item, show, depth + 1)]));
}

/** Variables whose values are final, such as facts and results: nothing in them is rendered. */
export function valueLayer(origin: string, dict: Dict, at?: Position): Layer {
  const vars = new Map<string, Definition>();
  for (const [name, raw] of Object.entries(dict)) {
    if (typeof raw === 'object' && raw !== null) plainness.set(raw, true);
    vars.set(name, { raw, at });
  }
  return { origin, vars };
}
