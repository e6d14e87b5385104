// A TOML file of someone else's in which tsplay sets some keys. Comments at its top record which, and what they were
// before, so that a key which leaves the inventory gets its old value back. The record cannot part from the file.
import { isDeepStrictEqual } from 'node:util';
import { type Dict, isDict, type Value } from '../../document/value.js';
import { toToml, toTomlDocument } from '../../template/filters/toml.js';
import { parsed } from '../observe/answers.js';
import { valueAt } from '../observe/documents.js';
import { type Key, tableAt, textsAt, tomlIn, without, withValue } from './toml.js';

const HEADING =
  '# Shared with tsplay, format 1: it sets the keys listed here from the inventory, and keeps all others.';
const ENTRY = '# tsplay sets ';

/** `tables` counts those on the key's path that were there before. */
type Entry = { readonly key: string[]; readonly was?: Value; readonly tables?: number };

export interface Assignment {
  readonly key: Key;
  readonly value: Value;
}

export interface Shared {
  /** The text to write. Null if the file already says the same. */
  readonly text: string | null;
  readonly table: Dict;
}

export const isShared = (text: string): boolean => /^# Shared with tsplay, format /m.test(text);

export function recordIn(text: string, path: string): Entry[] {
  if (!isShared(text)) return [];
  const lines = text.split(/\r?\n/);
  return parsed(`tsplay's comments in ${path}`, 'a record of format 1', () => {
    const entries = lines.flatMap((line) =>
      line.startsWith(ENTRY) ? [tableAt(tomlIn(`entry = ${line.slice(ENTRY.length)}`), 'entry')] : [],
    );
    const isSound = lines.includes(HEADING) && entries.every((entry) => textsAt(entry, 'key').length > 0);
    return isSound ? (entries as Entry[]) : undefined;
  });
}

/** The table as its owner declared it. */
export function theirPart(table: Dict, record: readonly Entry[]): Dict {
  return record.reduceRight(
    (rest, { key, was, tables }) => (was === undefined ? without(rest, key, tables) : withValue(rest, key, was)),
    table,
  );
}

/** `theirs` with tsplay's keys. `now` is what the file holds, or null if it must be written whatever it holds. */
export function share(
  theirs: Dict,
  ours: readonly Assignment[],
  now: { readonly table: Dict; readonly record: readonly Entry[] } | null,
): Shared {
  let table = theirs;
  const record: Entry[] = [];
  for (const { key, value } of ours) {
    const was = valueAt(table, ...key);
    const tables = key.findIndex((_, index) => !isDict(valueAt(table, ...key.slice(0, index + 1))));
    record.push(was === undefined ? { key: [...key], tables } : { key: [...key], was });
    table = withValue(table, key, value);
  }
  // The order of a registry's mirrors counts, and no other.
  const meaning = (each: Dict): unknown[] => [each, Object.keys(tableAt(each, 'host'))];
  const keys = (entries: readonly Entry[]): string[] => entries.map(({ key }) => key.join('\n')).sort();
  if (now && isDeepStrictEqual([meaning(table), keys(record)], [meaning(now.table), keys(now.record)]))
    return { text: null, table };
  const comments = [HEADING, ...record.map((entry) => ENTRY + toToml(entry as Dict))];
  return { text: `${comments.join('\n')}\n${toTomlDocument(table)}`, table };
}
