import { type Builtins, builtin, list, mapping, optional, rest, string, text } from '../builtin.js';
import { range } from '../containers.js';
import { type Data, defined, isMapping, truthy } from '../data.js';
import { toBoolean } from '../filters/convert.js';
import { flatten, product, zip } from '../filters/lists.js';
import { subelements, toItems } from '../filters/mappings.js';
import { percentFormat } from '../format.js';
import { Fault } from '../source.js';
import { str } from '../text.js';
import { splitSettings } from './settings.js';

// The lookups that only reshape their terms, which is what `with_*` loops are built on.

function asList(term: Data): Data[] {
  return Array.isArray(defined(term)) ? (term as Data[]) : [term];
}

function lists(terms: Data[]): Data[][] {
  if (terms.length === 0) throw new Fault('at least one list is needed');
  return terms.map(asList);
}

/** Counting down, Ansible runs on past `count` items. */
function sequence(term: string, given: Readonly<Record<string, string | undefined>>, asAnsible: boolean): string[] {
  const short = /^(?:(\w+)-)?(\w+)(?:\/(\w+))?(?::(.+))?$/.exec(term);
  const [words, written] = short
    ? ['', { start: short[1], end: short[2], stride: short[3], format: short[4] }]
    : splitSettings(term, ['start', 'end', 'count', 'stride', 'format']);
  if (words) throw new Fault(`cannot read the sequence "${term}"`, 'Write it as "start=1 end=5".');
  const setting = (name: string): string | undefined => (written as typeof given)[name] ?? given[name];
  const [start = 1, end, count, stride = 1] = ['start', 'end', 'count', 'stride'].map((name) => {
    const value = setting(name);
    if (value === undefined) return undefined;
    if (value.trim() === '' || !Number.isInteger(Number(value)))
      throw new Fault(`${name}=${value} is not a whole number`);
    return Number(value);
  });
  if ((end === undefined) === (count === undefined)) throw new Fault('a sequence needs either end or count');
  if (end !== undefined && (end - start) * stride < 0) throw new Fault('the stride leads away from the end');
  if (stride === 0) return [];
  const overrun = asAnsible && count && stride < 0 ? 2 : 0;
  const stop = end === undefined ? start + (count ?? 0) * stride - overrun : end + Math.sign(stride);
  return range(start, stop, stride).map((value) => percentFormat(setting('format') ?? '%d', value));
}

/** The lookup, unlike the filter, takes the list of subelements out of each element. */
function without(element: Data, [key = '', ...deeper]: readonly string[]): Data {
  const { [key]: inner = null, ...others } = mapping.read(element);
  return deeper.length === 0 ? others : { ...mapping.read(element), [key]: without(inner, deeper) };
}

/** Whether each key but the last leads to a mapping. */
function leadsOn(element: Data, [key = '', ...deeper]: readonly string[]): boolean {
  if (deeper.length === 0) return true;
  const inner = mapping.read(element)[key] ?? null;
  return isMapping(inner) && leadsOn(inner, deeper);
}

const setting = optional(text);

export const LOOP_LOOKUPS: Builtins = {
  list: builtin({ terms: rest }, ({ terms }) => terms),
  items: builtin({ terms: rest }, ({ terms }) => terms.flatMap(asList)),
  indexed_items: builtin({ terms: rest }, ({ terms }) => terms.flatMap(asList).map((item, index) => [index, item])),
  flattened: builtin({ terms: rest }, ({ terms }) => flatten(terms)),
  dict: builtin({ terms: rest }, ({ terms }) => terms.flatMap((term) => toItems(mapping.read(term)))),
  nested: builtin({ terms: rest }, ({ terms }) => product(lists(terms)).map((row) => row.flatMap(asList))),
  cartesian: builtin({ terms: rest }, ({ terms }) => product(lists(terms)).map((row) => row.flatMap(asList))),
  together: builtin({ terms: rest }, ({ terms }) => {
    const columns = lists(terms);
    return zip(columns, Math.max(...columns.map((column) => column.length))).map((row) => row.flatMap(asList));
  }),
  subelements: builtin({ terms: rest }, ({ terms: [elements = null, path = null, flags = {}] }) => {
    const isRun = (element: Data): boolean => !isMapping(element) || !truthy(element.skipped ?? false);
    if (!isRun(elements)) return [];
    const all = (isMapping(elements) ? Object.values(elements) : list.read(elements)).filter(isRun);
    const skipMissing = toBoolean(mapping.read(flags).skip_missing ?? false) === true;
    const keys = string.read(path).split('.');
    const parents = skipMissing ? all.filter((element) => leadsOn(element, keys)) : all;
    return subelements(parents, keys, skipMissing).map(([element = null, child = null]) => [
      without(element, keys),
      child,
    ]);
  }),
  sequence: builtin(
    {
      terms: rest,
      start: setting,
      end: setting,
      count: setting,
      stride: setting,
      format: setting,
      templating: optional(string),
    },
    ({ terms, templating, ...given }) => {
      const hasSettings = Object.values(given).some((value) => value !== undefined);
      const asAnsible = templating === 'jinja';
      const all = terms.length > 0 || (asAnsible && !hasSettings) ? terms : [''];
      return all.flatMap((term) => sequence(str(term), given, asAnsible));
    },
  ),
};
