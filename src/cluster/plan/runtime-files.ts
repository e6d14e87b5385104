import type { Dict } from '../../document/value.js';
import type { Stamps } from '../observe/stamps.js';

/** A file of the container runtime that a role writes, from one of its templates. */
export type RuntimeFile = {
  readonly path: string;
  readonly template: string;
  readonly mode: string;
  /** What the template needs besides the plan. */
  readonly vars: Dict;
  /** Set if it is no reason for a change by itself, and is written only when something else is. */
  readonly only_with_others?: boolean;
};

export interface Runtime {
  readonly found: Stamps;
  /** Programs that are to be replaced. */
  readonly programs: readonly string[];
  /** Whether a restart may be owed whatever the files say: the process is outdated, or a run was cut off. */
  readonly unsettled: boolean;
  /** How many hosts may change at a time. 0 is all, for a host that runs no pods yet. */
  readonly batch: number;
}

/** The roles see this as the fact `runtime_changes`. */
export type RuntimeChanges = {
  readonly needed: boolean;
  readonly batch: number;
  /** Every path that will be written or removed, so what a rollback must keep. */
  readonly paths: string[];
  /** The files that are to be as their templates say. */
  readonly wanted: string[];
  /** Files of someone else's, which are backed up before they are replaced. */
  readonly foreign: string[];
  /** What tsplay wrote and is no longer declared, and the folders that then hold nothing of tsplay's. */
  readonly undeclared: string[];
  readonly left_folders: string[];
};

export function runtimeChanges(wanted: readonly (RuntimeFile & { sha1: string })[], runtime: Runtime): RuntimeChanges {
  const { found, programs, unsettled } = runtime;
  const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));
  const paths = new Set(wanted.map(({ path }) => path));
  const folders = new Set([...paths].map(folderOf));
  const unlike = wanted.filter(
    ({ path, mode, sha1 }) => found.get(path)?.sha1 !== sha1 || found.get(path)?.mode !== mode,
  );
  const undeclared = [...found].flatMap(([path, { ours }]) => (ours && !paths.has(path) ? [path] : [])).sort();
  const isDue =
    unlike.some((file) => !file.only_with_others) ||
    undeclared.length > 0 ||
    programs.some((path) => !path.endsWith('/runc'));
  const different = isDue ? unlike : [];
  const changing = [...different.map(({ path }) => path), ...undeclared, ...programs];
  const needed = changing.length > 0 || unsettled;
  return {
    needed,
    batch: needed ? runtime.batch : 0,
    paths: changing,
    wanted: wanted.filter((file) => isDue || !file.only_with_others).map(({ path }) => path),
    foreign: [...found].flatMap(([path, { ours }]) => (ours ? [] : [path])),
    undeclared,
    left_folders: [...new Set(undeclared.map(folderOf))].filter(
      (folder) => !folders.has(folder) && folder !== '/etc/containerd',
    ),
  };
}
