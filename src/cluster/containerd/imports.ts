// What containerd makes of a config and the files that it imports.
import { posix } from 'node:path';
import { globPattern } from '../../document/glob.js';
import type { Dict } from '../../document/value.js';
import { merged } from '../plan/merge.js';
import { tableAt, textsAt } from './toml.js';

export interface Imported {
  readonly path: string;
  readonly table: Dict;
}

/** Of `files`, those that the config at `path` imports, in the order in which they are read. */
export function importsOf(path: string, config: Dict, files: ReadonlyMap<string, Dict>): Imported[] {
  const found: Imported[] = [{ path, table: config }];
  for (const parent of found)
    for (const pattern of textsAt(parent.table, 'imports')) {
      const matching = globPattern(posix.resolve(posix.dirname(parent.path), pattern));
      for (const [name, table] of [...files].sort(([one], [other]) => (one < other ? -1 : 1)))
        if (matching.test(name) && !found.some((each) => each.path === name)) found.push({ path: name, table });
    }
  return found.slice(1);
}

/** containerd 2.x merges at every depth. Under 1.x, an import that names a plugin replaces all of its settings. */
export function withImports(config: Dict, imports: readonly Imported[], is1x: boolean): Dict {
  return imports.reduce((below, { table: { version: _, imports: __, ...above } }) => {
    const all = merged(below, above);
    return is1x ? { ...all, plugins: { ...tableAt(below, 'plugins'), ...tableAt(above, 'plugins') } } : all;
  }, config);
}
