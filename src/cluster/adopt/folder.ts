// The folder that the inventory goes to. Nothing in it is ever replaced.
import { accessSync, constants, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inputError } from '../../document/diagnostic.js';
import { fileError } from '../../document/read.js';
import { USUAL_PLACES } from '../../inventory/inputs.js';
import { statPath } from '../../vars/loader.js';

export interface File {
  /** Within the folder. It is one of a few fixed names, so no host has a say in it. */
  readonly path: string;
  readonly text: string;
  readonly secret: boolean;
}

/** Variables that are already there would be mixed with the new ones, or hidden by them. */
export function checkFolder(folder: string): void {
  let nearest = resolve(folder);
  while (!statPath(nearest)) nearest = dirname(nearest);
  const fix = 'Name a new folder.';
  if (!statPath(nearest)?.isDirectory()) throw inputError(`${nearest} is not a folder`, undefined, fix);
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw fileError('write to', folder, error);
  }
  const taken = [...USUAL_PLACES, 'group_vars', 'host_vars']
    .map((name) => join(folder, name))
    .find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken) throw inputError(`${taken} already exists, and adopt replaces nothing`, undefined, fix);
}

/** Writes all the files, or leaves none. */
export function writeFolder(folder: string, files: readonly File[]): void {
  checkFolder(folder);
  const made: string[] = [];
  for (const { path, text, secret } of files) {
    const file = join(folder, path);
    try {
      const top = mkdirSync(dirname(file), { recursive: true });
      if (top !== undefined) made.push(top);
      writeFileSync(file, '', { flag: 'wx', mode: secret ? 0o600 : 0o666 });
      made.push(file);
      writeFileSync(file, text);
    } catch (error) {
      for (const each of made) rmSync(each, { recursive: true, force: true });
      throw fileError('write', file, error);
    }
  }
}
