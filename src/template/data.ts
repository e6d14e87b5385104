import { types } from 'node:util';
import { lazyDict } from '../document/lazy-dict.js';
import { Float, isDict, kindOf, OMIT, type Value } from '../document/value.js';
import { Fault, type Source, type UndefinedError } from './source.js';

/** What an expression works on: plain values, and a few things that never leave a template. */
export type Data = null | boolean | number | Float | string | Data[] | Mapping | Special;

export interface Mapping {
  [key: string]: Data;
}

/** Something with attributes of its own choosing, so that no JavaScript property is ever reachable. */
export abstract class Special {
  abstract readonly kind: string;
  abstract attribute(name: string): Data | undefined;
  /** How it prints, for the few that can. */
  text(): string {
    throw new Fault(`${this.kind} is not a value`);
  }
}

/** A missing variable or key. It may be passed along and tested for; any other use is an error. */
export class Undefined extends Special {
  readonly kind = 'an undefined value';

  constructor(
    /** Worked out late, as most undefined values only ever reach `default`. */
    readonly describe: () => { message: string; fix?: string } | UndefinedError,
    readonly place?: { readonly source: Source; readonly offset: number },
  ) {
    super();
  }

  attribute(): Data {
    return this;
  }

  override text(): never {
    throw new UndefinedUse(this);
  }
}

/** Thrown on using an undefined value. It is not an Error, because a stack trace is slow to make and never shown. */
export class UndefinedUse {
  constructor(readonly value: Undefined) {}
}

export function missing(message: string): Undefined {
  return new Undefined(() => ({ message }));
}

export class Callable extends Special {
  readonly kind: string;

  constructor(
    name: string,
    readonly call: (positional: Data[], named: Mapping) => Data,
  ) {
    super();
    this.kind = `the function ${name}()`;
  }

  attribute(_name: string): Data | undefined {
    return undefined;
  }
}

export function defined(value: Data): Data {
  if (value instanceof Undefined) throw new UndefinedUse(value);
  return value;
}

export function isMapping(value: unknown): value is Mapping {
  return isDict(value);
}

/** A mapping such as `hostvars`, whose entries are worked out when read. */
export function isLazy(value: Data): boolean {
  return types.isProxy(value);
}

export function describe(value: Data): string {
  return value instanceof Special ? value.kind : kindOf(value as Value);
}

/** The failure for a value of the wrong kind, or for an undefined one. */
export function expected(what: string, value: Data): Fault {
  return new Fault(`expected ${what}, but got ${describe(defined(value))}`);
}

let specialsStored = 0;

/** Marks the storing of a value in a list or mapping, so that results need be searched only if one was special. */
export function stored(value: Data): Data {
  if (value instanceof Special || value === OMIT) specialsStored++;
  return value;
}

export function storedCount(): number {
  return specialsStored;
}

const tuples = new WeakSet<Data[]>();

/** A list that Python would hold as a tuple. It differs only in `%` formatting and in how `string` prints it. */
export function tuple(items: Data[]): Data[] {
  tuples.add(items);
  return items;
}

export function isTuple(value: Data): boolean {
  return Array.isArray(value) && tuples.has(value);
}

const fieldNames = new WeakMap<Data[], readonly string[]>();

/** A tuple whose items also have names, as those of `groupby` do. */
export function namedTuple(fields: Mapping): Data[] {
  const items = tuple(Object.values(fields));
  fieldNames.set(items, Object.keys(fields));
  return items;
}

export function namedItem(items: Data[], name: string): Data | undefined {
  return items[fieldNames.get(items)?.indexOf(name) ?? -1];
}

/** A number as Python's float. */
export function float(value: number): number | Float {
  return Number.isInteger(value) ? new Float(value, floatText(value)) : value;
}

export function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${Object.is(value, -0) ? '-' : ''}${value.toFixed(1)}` : String(value);
}

export function isFloat(value: Data): boolean {
  return value instanceof Float || (typeof value === 'number' && !Number.isInteger(value));
}

/** The number that a value counts as: booleans count, as in Python, and text does not. */
export function numeric(value: Data): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'boolean' || value instanceof Float ? Number(value) : undefined;
}

export function truthy(value: Data): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value) || Number.isNaN(value);
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Float) return value.value !== 0;
  return defined(value) instanceof Special || Reflect.ownKeys(value).length > 0;
}

export function equals(a: Data, b: Data): boolean {
  if (typeof a === 'string' && typeof b === 'string') return a === b;
  if (defined(a) === defined(b)) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => equals(item, b[index] ?? null));
  }
  if (isMapping(a)) {
    if (!isMapping(b)) return false;
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length) return false;
    return keys.every((key) => Object.hasOwn(b, key) && equals(a[key] ?? null, b[key] ?? null));
  }
  const number = numeric(a) ?? moment(a);
  return number !== undefined && number === (numeric(b) ?? moment(b));
}

/** A date or a length of time: a special value that can be ordered. */
export abstract class Temporal extends Special {
  abstract readonly milliseconds: number;
}

function moment(value: Data): number | undefined {
  return value instanceof Temporal ? value.milliseconds : undefined;
}

/** Python's ordering: negative if `a` comes first. Values of different kinds have none. */
export function compare(a: Data, b: Data): number {
  if (typeof a === 'string' && typeof b === 'string') return a < b ? -1 : Number(a > b);
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x === y ? 0 : x - y;
  if (a instanceof Temporal && b instanceof Temporal && a.kind === b.kind) return a.milliseconds - b.milliseconds;
  if (Array.isArray(a) && Array.isArray(b)) {
    const index = a.findIndex((item, i) => i < b.length && !equals(item, b[i] ?? null));
    return index < 0 ? a.length - b.length : compare(a[index] ?? null, b[index] ?? null);
  }
  const fix =
    typeof a === 'string' || typeof b === 'string' ? 'Convert text to a number with the int filter.' : undefined;
  throw new Fault(`cannot order ${describe(defined(a))} and ${describe(defined(b))}`, fix);
}

/** What a loop over the value sees. The result may be the value itself, so do not change it. */
export function iterate(value: Data): Data[] {
  if (Array.isArray(value)) return value;
  if (typeof value === 'string') return [...value];
  if (isMapping(value)) return Object.keys(value);
  throw expected('a list', value);
}

/** A copy that a template may change. A lazy mapping stays lazy, and copies each entry when it is first read. */
export function copy(value: Data): Data {
  if (Array.isArray(value)) return value.map(copy);
  if (!isMapping(value)) return value;
  if (!isLazy(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
  const copies = new Map<string, Value>();
  const get = (key: string): Value | undefined => {
    if (!copies.has(key)) copies.set(key, copy(value[key] ?? null) as Value);
    return copies.get(key);
  };
  return lazyDict({ has: (key) => Object.hasOwn(value, key), keys: () => Object.keys(value), get });
}

/** The value as plain data, without entries that are `omit`. It fails if anything in it is undefined. */
export function plain(value: Data): Value {
  if (value instanceof Special) return value.text();
  if (Array.isArray(value)) return value.filter((item) => item !== OMIT).map(plain);
  if (!isMapping(value) || isLazy(value)) return value as Value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === OMIT ? [] : [[key, plain(item)]])),
  );
}

/** Leaves out each item and entry that is undefined. */
export function withoutUndefined(value: Data): Data {
  if (Array.isArray(value)) return value.filter((item) => !(item instanceof Undefined)).map(withoutUndefined);
  if (!isMapping(value) || isLazy(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => !(item instanceof Undefined));
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutUndefined(item)]));
}
