import { didYouMean } from '../document/suggest.js';
import {
  type Data,
  defined,
  describe,
  expected,
  isMapping,
  type Mapping,
  namedItem,
  numeric,
  Special,
  Undefined,
} from './data.js';
import { Fault, UndefinedError } from './source.js';
import { keyText, repr } from './text.js';

/** A mapping's own entry. One whose template is undefined, as in `hostvars`, is itself undefined. */
export function entry(mapping: Mapping, key: string): Data | undefined {
  try {
    return Object.hasOwn(mapping, key) ? mapping[key] : undefined;
  } catch (error) {
    if (error instanceof UndefinedError) return new Undefined(() => error);
    throw error;
  }
}

/** `target[key]`, or undefined if there is no such item. */
export function item(target: Data, key: Data): Data | undefined {
  if (key instanceof Undefined) return key;
  if (isMapping(target)) return entry(target, keyText(key));
  if (target instanceof Special) return target.attribute(keyText(key));
  if (typeof key === 'string' && Array.isArray(target)) return namedItem(target, key);
  if (typeof key !== 'number' || !Number.isInteger(key)) return undefined;
  if (Array.isArray(target)) return target.at(key);
  return typeof target === 'string' ? [...target].at(key) : undefined;
}

/** One step of a Handlebars path, where an index is written as text and a list has a `length`. */
export function pathItem(target: Data, key: Data): Data | undefined {
  if (!Array.isArray(target) || typeof key !== 'string') return item(target, key);
  return key === 'length' ? target.length : item(target, /^-?\d+$/.test(key) ? Number(key) : key);
}

/** Why `target[key]` is undefined. `name` is how the template spells the target, if it has a name. */
export function noSuchItem(target: Data, key: Data, name?: string): { message: string; fix?: string } {
  const what = typeof key === 'string' ? `"${key}"` : repr(key);
  if (isMapping(target)) {
    const fix = didYouMean(keyText(key), Reflect.ownKeys(target).map(String));
    return { message: `${name ? `"${name}"` : 'the mapping'} has no key ${what}`, fix };
  }
  const subject = name ? `"${name}" is ${describe(target)}, and` : describe(target);
  return { message: `${subject} has no ${typeof key === 'number' ? 'item' : 'attribute'} ${what}` };
}

export function itemOrUndefined(target: Data, key: Data): Data {
  const found = item(target, key);
  return found === undefined ? new Undefined(() => noSuchItem(target, key)) : found;
}

/** Follows the `attribute` argument of a filter: `user.groups.0`. */
export function follow(target: Data, path: Data): Data {
  if (typeof path !== 'string') return itemOrUndefined(target, path);
  let value = target;
  for (const part of path.split('.'))
    value = itemOrUndefined(value, /^\d+$/.test(part) && !isMapping(value) ? Number(part) : part);
  return value;
}

/** Python's `target[start:stop:step]`. */
export function slice(target: Data, bounds: readonly Data[]): Data {
  if (target instanceof Undefined) return target;
  if (typeof target === 'string') return (slice([...target], bounds) as string[]).join('');
  if (!Array.isArray(target)) throw expected('a list or text to slice', target);
  const [start, stop, step = 1] = bounds.map((bound) => {
    if (defined(bound) !== null && !Number.isInteger(numeric(bound))) throw expected('a whole number', bound);
    return numeric(bound);
  });
  if (step === 0) throw new Fault('the step of a slice cannot be zero');
  if (step === 1) return target.slice(start, stop);
  const [low, high] = step > 0 ? [0, target.length] : [-1, target.length - 1];
  const clamp = (index: number): number => Math.min(high, Math.max(low, index < 0 ? index + target.length : index));
  const from = start === undefined ? (step > 0 ? low : high) : clamp(start);
  const to = stop === undefined ? (step > 0 ? high : low) : clamp(stop);
  return Array.from({ length: Math.max(0, Math.ceil((to - from) / step)) }, (_, i) => target[from + i * step] ?? null);
}
