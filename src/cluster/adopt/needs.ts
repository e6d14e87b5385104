// What a new node needs in order to be like one that runs.
import { type Dict, isDict, put, type Value } from '../../document/value.js';
import { isEmpty } from '../plan/merge.js';
import type { Fault } from '../settings/shape.js';
import { TABLE } from '../settings/table.js';
import { COLLECTIONS } from './share.js';

export interface Needs {
  /** By the settings' names. */
  readonly settings: Dict;
  /** What the node itself is given instead, if a run would otherwise rewrite what it has. */
  readonly own: Dict;
  /** What was seen that no setting says. */
  readonly notes: readonly string[];
}

export function together(...all: readonly Partial<Needs>[]): Needs {
  return {
    settings: Object.assign({}, ...all.map(({ settings }) => settings)),
    own: Object.assign({}, ...all.map(({ own }) => own)),
    notes: all.flatMap(({ notes }) => notes ?? []),
  };
}

function fits(name: string, value: Value): boolean {
  const faults: Fault[] = [];
  TABLE[name]?.shape.read(value, [name], faults);
  return faults.length === 0;
}

/** Without what is empty, and without what a setting would refuse. That is named, but not quoted: it may be a secret. */
export function declarable(found: Dict): Pick<Needs, 'settings' | 'notes'> {
  const settings: Dict = {};
  const notes: string[] = [];
  const keeps = (name: string, value: Value, part: string): boolean => {
    const isSound = fits(name, value);
    if (!isSound) notes.push(`${name} cannot hold ${part}`);
    return isSound;
  };
  for (const [name, value] of Object.entries(found)) {
    if (isEmpty(value)) continue;
    if (!COLLECTIONS.includes(name)) {
      if (keeps(name, value, 'the value that runs')) put(settings, name, value);
      continue;
    }
    const kept = isDict(value)
      ? Object.fromEntries(Object.entries(value).filter(([key, item]) => keeps(name, { [key]: item }, key)))
      : [value].flat().filter((item) => keeps(name, [item], String(isDict(item) ? item.host : item)));
    if (!isEmpty(kept)) put(settings, name, kept);
  }
  return { settings, notes };
}

export const unless = (usual: string | readonly string[], value: string | undefined = ''): string =>
  [usual].flat().includes(value) ? '' : value;
