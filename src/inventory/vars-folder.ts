import { join } from 'node:path';
import type { Dialect } from '../template/template.js';
import type { Layer } from '../vars/layer.js';
import { type Loader, listFolder, statPath, VARS_EXTENSIONS } from '../vars/loader.js';
import type { VarsFolder } from './table.js';

const NONE: readonly Layer[] = [];

/** Reads group_vars and host_vars in a folder. Each is listed once, so a host without a file costs no system call. */
export function varsFolder(folder: string, place: string, loader: Loader, dialect: Dialect): VarsFolder {
  const list = (kind: string): Set<string> =>
    new Set(statPath(join(folder, kind))?.isDirectory() ? listFolder(join(folder, kind)) : []);
  const listings = { group_vars: list('group_vars'), host_vars: list('host_vars') };
  const read = new Map<string, readonly Layer[]>();
  return (kind, name) => {
    const listing = listings[kind];
    if (listing.size === 0) return NONE;
    const [first, ...hidden] = VARS_EXTENSIONS.map((extension) => name + extension).filter((file) => listing.has(file));
    if (first === undefined) return NONE;
    const path = join(folder, kind, first);
    const layers = read.get(path) ?? loader.varsPath(`${kind}/${name}${place}`, path, dialect, { maybeUnused: true });
    read.set(path, layers);
    for (const file of hidden) {
      const fix = `Move its variables into ${kind}/${first}.`;
      loader.problems.warn(`${join(folder, kind, file)} is not read, because ${path} comes first`, undefined, fix);
    }
    return layers;
  };
}
