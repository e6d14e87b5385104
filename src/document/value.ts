/** Plain data. A string here is only ever text: nothing renders it again. Treat values as immutable. */
export type Value = null | boolean | number | Float | string | Value[] | Dict;

/** Keys come from users and hosts, so read them with `own` and build them with `Object.fromEntries` or `put`. */
export interface Dict {
  [key: string]: Value;
}

/**
 * A float that a JavaScript number would misspell: a whole one (`2.0`), or one written with trailing zeros
 * (`1.30`). It counts as its value and prints as its text, so version 1.30 never becomes 1.3.
 */
export class Float {
  constructor(
    readonly value: number,
    readonly text: string = value.toFixed(1),
  ) {}

  toString(): string {
    return this.text;
  }

  valueOf(): number {
    return this.value;
  }

  toJSON(): number {
    return this.value;
  }
}

/** The value of the `omit` variable. An argument that renders to it is left out. */
export const OMIT = `__omit_place_holder__${Math.random().toString(36).slice(2)}`;

export function isDict(value: unknown): value is Dict {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function own<T>(dict: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(dict, key) ? dict[key] : undefined;
}

export function put<T>(dict: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') dict[key] = value;
  else Object.defineProperty(dict, key, { value, enumerable: true, writable: true, configurable: true });
}

/** What kind of value this is, in words for an error message. */
export function kindOf(value: Value): string {
  if (value === null) return 'nothing';
  if (Array.isArray(value)) return 'a list';
  if (isDict(value)) return 'a mapping';
  if (typeof value === 'boolean') return 'a boolean';
  return typeof value === 'string' ? 'text' : 'a number';
}

/** Reads Ansible's spellings of a boolean; undefined for anything else. */
export function asBoolean(value: Value): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const word = String(value).trim().toLowerCase();
  if (['yes', 'y', 'true', 't', 'on', '1'].includes(word)) return true;
  return ['no', 'n', 'false', 'f', 'off', '0'].includes(word) ? false : undefined;
}
