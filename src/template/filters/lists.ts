import { follow } from '../access.js';
import {
  any,
  type Builtin,
  type Builtins,
  builtin,
  flag,
  integer,
  items,
  optional,
  or,
  type Parameter,
  rest,
  text,
} from '../builtin.js';
import {
  compare,
  type Data,
  defined,
  equals,
  isMapping,
  iterate,
  missing,
  namedTuple,
  numeric,
  truthy,
  tuple,
  Undefined,
} from '../data.js';
import { checkItems, checkText } from '../limits.js';
import { ARITHMETIC } from '../operators.js';
import { Fault } from '../source.js';
import { reversed } from '../strings.js';
import { str } from '../text.js';

const off = or(flag, false);
const attribute = optional(any);
/** `map` and `select` take a value that is none or false as an empty list. */
export const itemsOrNothing: Parameter<Data[]> = { read: (value) => (truthy(value) ? iterate(value) : []) };

export function folded(value: Data, caseSensitive: boolean): Data {
  return typeof value === 'string' && !caseSensitive ? value.toLowerCase() : value;
}

export function pick(item: Data, path: Data | undefined, fallback?: Data): Data {
  const value = path === undefined ? item : follow(item, path);
  return value instanceof Undefined && fallback !== undefined ? fallback : value;
}

export function sortBy<T extends Data>(values: T[], key: (value: T) => Data, reverse = false): T[] {
  const keyed = values.map((value) => ({ value, key: key(value) }));
  return keyed.sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key))).map(({ value }) => value);
}

/** A set under Python's equality. Only lists and mappings need comparing one by one. */
class ValueSet {
  private readonly simple = new Set<Data>();
  private readonly complex: Data[] = [];

  constructor(values: Data[] = []) {
    for (const value of values) this.add(value);
  }

  has(value: Data): boolean {
    const key = numeric(value) ?? defined(value);
    return typeof key === 'object' && key !== null
      ? this.complex.some((known) => equals(known, key))
      : this.simple.has(key);
  }

  /** Whether the value was new. */
  add(value: Data): boolean {
    if (this.has(value)) return false;
    const key = numeric(value) ?? value;
    if (typeof key === 'object' && key !== null) this.complex.push(key);
    else this.simple.add(key);
    return true;
  }
}

function unique(values: Data[], key: (value: Data) => Data = (value) => value): Data[] {
  const seen = new ValueSet();
  return values.filter((value) => seen.add(key(value)));
}

function setOperation(keeps: (inFirst: boolean, inSecond: boolean) => boolean): Builtin {
  return builtin({ a: items, b: items }, ({ a, b }) => {
    const [first, second] = [new ValueSet(a), new ValueSet(b)];
    return unique([...a, ...b]).filter((value) => keeps(first.has(value), second.has(value)));
  });
}

function extreme(sign: number): Builtin {
  return builtin({ items, case_sensitive: off, attribute }, ({ items, case_sensitive, attribute }) => {
    if (items.length === 0) return missing('the list is empty');
    const key = (item: Data): Data => folded(pick(item, attribute), case_sensitive);
    return items.reduce((best, item) => (compare(key(item), key(best)) * sign > 0 ? item : best));
  });
}

function end(index: number): Builtin {
  return builtin({ items }, ({ items }) =>
    items.length > 0 ? (items.at(index) ?? null) : missing('the list is empty'),
  );
}

export function flatten(values: Data[], levels = Infinity, skipNulls = true): Data[] {
  return values.flatMap((value) => {
    if (skipNulls && (value === null || value === 'None' || value === 'null')) return [];
    return Array.isArray(value) && levels >= 1 ? flatten(value, levels - 1, skipNulls) : [value];
  });
}

export function product(lists: Data[][]): Data[][] {
  checkItems(lists.reduce((count, list) => count * list.length, 1));
  return lists
    .reduce<Data[][]>((rows, list) => rows.flatMap((row) => list.map((item) => [...row, item])), [[]])
    .map(tuple);
}

export function zip(lists: Data[][], length: number, fill: Data = null): Data[][] {
  return Array.from({ length }, (_, index) =>
    tuple(lists.map((list) => (index < list.length ? (list[index] ?? null) : fill))),
  );
}

function arrangements(values: Data[], size: number, isOrdered: boolean): Data[][] {
  let count = 1;
  for (let taken = 0; taken < Math.min(size, values.length + 1); taken++)
    count *= (values.length - taken) / (isOrdered ? 1 : taken + 1);
  checkItems(Math.round(count));
  if (size <= 0 || size > values.length) return size <= 0 ? [[]] : [];
  return values.flatMap((first, index) => {
    const others = isOrdered ? values.toSpliced(index, 1) : values.slice(index + 1);
    return arrangements(others, size - 1, isOrdered).map((row) => [first, ...row]);
  });
}

function positive(count: number): number {
  if (count < 1) throw new Fault('the count must be at least 1');
  checkItems(count);
  return count;
}

export const LIST_FILTERS: Builtins = {
  'length count': builtin(
    { value: any },
    ({ value }) => (isMapping(value) ? Reflect.ownKeys(value) : iterate(value)).length,
  ),
  first: end(0),
  last: end(-1),
  min: extreme(-1),
  max: extreme(1),
  reverse: builtin({ value: any }, ({ value }) =>
    typeof value === 'string' ? reversed(value) : iterate(value).toReversed(),
  ),
  join: builtin({ items, d: or(text, ''), attribute }, ({ items, d, attribute }) => {
    const parts = items.map((item) => str(pick(item, attribute)));
    checkText(parts.reduce((length, part) => length + part.length + d.length, 0));
    return parts.join(d);
  }),
  sum: builtin({ items, attribute, start: or(any, 0) }, ({ items, attribute, start }) =>
    items.reduce((total, item) => ARITHMETIC['+'](total, pick(item, attribute)), start),
  ),
  sort: builtin(
    { items, reverse: off, case_sensitive: off, attribute },
    ({ items, reverse, case_sensitive, attribute }) => {
      const paths = typeof attribute === 'string' ? attribute.split(',') : [attribute];
      return sortBy(items, (item) => paths.map((path) => folded(pick(item, path), case_sensitive)), reverse);
    },
  ),
  unique: builtin(
    { items, case_sensitive: optional(flag), attribute },
    ({ items, case_sensitive, attribute }, scope) => {
      const isWhole = (item: Data): boolean => isMapping(pick(item, attribute)) || Array.isArray(pick(item, attribute));
      if (case_sensitive === false && scope.asAnsible && items.some(isWhole))
        throw new Fault('the case of text inside a list or mapping cannot be ignored', 'Leave out case_sensitive.');
      return unique(items, (item) => folded(pick(item, attribute), case_sensitive ?? false));
    },
  ),
  union: setOperation(() => true),
  intersect: setOperation((inFirst, inSecond) => inFirst && inSecond),
  difference: setOperation((_, inSecond) => !inSecond),
  symmetric_difference: setOperation((inFirst, inSecond) => inFirst !== inSecond),

  groupby: builtin({ items, attribute: any, default: optional(any), case_sensitive: off }, (args) => {
    const groups: [Data, Data[]][] = [];
    const label = (item: Data): Data => defined(pick(item, args.attribute, args.default));
    for (const item of sortBy(args.items, (each) => folded(label(each), args.case_sensitive))) {
      const last = groups.at(-1);
      if (last && equals(folded(last[0], args.case_sensitive), folded(label(item), args.case_sensitive)))
        last[1].push(item);
      else groups.push([label(item), [item]]);
    }
    return groups.map(([grouper, list]) => namedTuple({ grouper, list }));
  }),
  batch: builtin({ items, linecount: integer, fill_with: optional(any) }, ({ items, linecount, fill_with }) =>
    Array.from({ length: Math.ceil(items.length / positive(linecount)) }, (_, index) => {
      const row = items.slice(index * linecount, (index + 1) * linecount);
      return fill_with === undefined ? row : row.concat(Array(linecount - row.length).fill(fill_with));
    }),
  ),
  slice: builtin({ items, slices: integer, fill_with: optional(any) }, ({ items, slices, fill_with }) => {
    const longer = items.length % positive(slices);
    const start = (index: number): number => index * Math.floor(items.length / slices) + Math.min(index, longer);
    return Array.from({ length: slices }, (_, index) => {
      const column = items.slice(start(index), start(index + 1));
      return fill_with !== undefined && index >= longer ? [...column, fill_with] : column;
    });
  }),
  flatten: builtin({ items, levels: optional(integer), skip_nulls: or(flag, true) }, ({ items, levels, skip_nulls }) =>
    flatten(items, levels, skip_nulls),
  ),
  zip: builtin({ rest, strict: off }, ({ rest, strict }) => {
    const lists = rest.map(iterate);
    const lengths = lists.map((list) => list.length);
    if (strict && new Set(lengths).size > 1) throw new Fault('the lists differ in length');
    return zip(lists, Math.min(...lengths));
  }),
  zip_longest: builtin({ rest, fillvalue: or(any, null) }, ({ rest, fillvalue }) => {
    const lists = rest.map(iterate);
    return zip(lists, Math.max(...lists.map((list) => list.length)), fillvalue);
  }),
  product: builtin({ rest, repeat: or(integer, 1) }, ({ rest, repeat }) =>
    product(Array<Data[][]>(positive(repeat)).fill(rest.map(iterate)).flat()),
  ),
  permutations: builtin({ items, r: optional(integer) }, ({ items, r }) =>
    arrangements(items, r ?? items.length, true).map(tuple),
  ),
  combinations: builtin({ items, r: integer }, ({ items, r }) => arrangements(items, r, false).map(tuple)),
};
