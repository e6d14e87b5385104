// The folder of the patches that a node was last given.
import { basename, dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Value } from '../../document/value.js';
import { HOST_PATHS } from '../host-paths.js';
import { parsed } from '../observe/answers.js';
import { patchFiles } from '../plan/kubeadm.js';
import { canonical } from '../plan/mismatches.js';
import type { Settings } from '../settings/groups.js';

const FOLDER = HOST_PATHS.kubeadm_patches;

export const isPatch = (path: string): boolean => dirname(path) === FOLDER;

/** By file name. */
export function patchesIn(files: ReadonlyMap<string, string>): Map<string, Value> {
  const found = [...files].filter(([path]) => isPatch(path));
  return new Map(found.map(([path, text]) => [basename(path), parsed<Value>(path, 'JSON', () => JSON.parse(text))]));
}

export const declaredPatches = (settings: Settings): Map<string, Value> =>
  new Map(patchFiles(settings).map(({ file, patch }) => [file, patch]));

/** The new text of each file that changes, or null for one that goes. */
export function patchTexts(settings: Settings, files: ReadonlyMap<string, string>): [string, string | null][] {
  const [wanted, given] = [declaredPatches(settings), patchesIn(files)];
  return [...new Set([...wanted.keys(), ...given.keys()])].flatMap((file): [string, string | null][] => {
    const [patch = null, old = null] = [wanted.get(file), given.get(file)];
    return isDeepStrictEqual(canonical(patch), canonical(old))
      ? []
      : [[`${FOLDER}/${file}`, patch === null ? null : `${JSON.stringify(patch)}\n`]];
  });
}
