// What is to run, and what is to be recorded, from what is declared and what was recorded.
import type { Value } from '../../document/value.js';
import type { Entry, Leaf } from '../observe/applied.js';
import { mismatches } from '../plan/mismatches.js';
import { idOf, type Path } from './tree.js';

/** Whether a program that holds `running` under this key does what `declared` says, however it spells it. */
export function agrees(path: Path, declared: Value, running: Value): boolean {
  const key = path.at(-1) ?? '';
  return mismatches({ [key]: declared }, { [key]: running }).length === 0;
}

export type Reader = (path: Path) => Value;

/**
 * What is to run: each declared value, and the earlier value of each key that is no longer declared. A key that someone
 * else has changed since tsplay set it is theirs, and stays.
 */
export function wishesOf(declared: readonly Leaf[], entries: readonly Entry[], read: Reader): Leaf[] {
  const ids = new Set(declared.map(idOf));
  const takenOut = entries.filter(
    (entry) => !ids.has(idOf(entry)) && agrees(entry.path, entry.value, read(entry.path)),
  );
  return [...takenOut.map(({ setting, path, before }) => ({ setting, path, value: before })), ...declared];
}

/** The record once the declared values are set. A value that was already there is not tsplay's, and gets no entry. */
export function entriesAfter(declared: readonly Leaf[], entries: readonly Entry[], read: Reader): Entry[] {
  const known = new Map(entries.map((entry) => [idOf(entry), entry.before]));
  return declared.flatMap((leaf) => {
    const before = known.get(idOf(leaf));
    if (before !== undefined) return [{ ...leaf, before }];
    return agrees(leaf.path, leaf.value, read(leaf.path)) ? [] : [{ ...leaf, before: read(leaf.path) }];
  });
}

/** One entry for each key. An earlier list wins. */
export function united(...lists: readonly (readonly Entry[] | undefined)[]): Entry[] {
  const all = lists.flatMap((list) => list ?? []);
  return [...new Map(all.toReversed().map((entry) => [idOf(entry), entry])).values()].toReversed();
}
