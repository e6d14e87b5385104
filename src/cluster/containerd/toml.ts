// TOML documents as trees, addressed by paths of keys.
import { remembered } from '../../document/remembered.js';
import { type Dict, isDict, own, put, type Value } from '../../document/value.js';
import { fromToml } from '../../template/filters/toml.js';
import { Fault } from '../../template/source.js';
import { valueAt } from '../observe/documents.js';

export type Key = readonly string[];

/** The document, or why the text is none. */
export const tomlIn = remembered((text): Dict | string => {
  try {
    return fromToml(text) as Dict;
  } catch (error) {
    if (error instanceof Fault) return error.message;
    throw error;
  }
});

export function tableAt(value: Value | undefined, ...key: Key): Dict {
  const found = valueAt(value, ...key);
  return isDict(found) ? found : {};
}

/** One text or a list of them, as a list. */
export function textsAt(value: Value | undefined, ...key: Key): string[] {
  return [valueAt(value, ...key)].flat().filter((each): each is string => typeof each === 'string' && each !== '');
}

/** A copy with the value at `key`. */
export function withValue(table: Dict, [name = '', ...rest]: Key, value: Value): Dict {
  const copy = { ...table };
  put(copy, name, rest.length === 0 ? value : withValue(tableAt(table, name), rest, value));
  return copy;
}

/** A copy without `key`, and without the tables that this leaves empty, but for the first `kept` on its path. */
export function without(table: Dict, [name = '', ...rest]: Key, kept: number = 0): Dict {
  const { [name]: _, ...others } = table;
  if (rest.length === 0) return others;
  if (!isDict(own(table, name))) return table;
  const inner = without(tableAt(table, name), rest, kept - 1);
  return Object.keys(inner).length > 0 || kept > 0 ? withValue(table, [name], inner) : others;
}

/** Every value that is not a table, with its key. */
export function leavesOf(table: Dict, above: Key = []): [Key, Value][] {
  return Object.keys(table).flatMap((name): [Key, Value][] => {
    const value = own(table, name) as Value;
    return isDict(value) ? leavesOf(value, [...above, name]) : [[[...above, name], value]];
  });
}

export function keyText(key: Key): string {
  return key.map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name))).join('.');
}
