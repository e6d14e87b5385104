import { mkdirSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** One of the files that the executable holds. Their contents lie one after another, in the order of the list. */
export interface PackedFile {
  readonly path: string;
  readonly size: number;
  readonly executable: boolean;
}

/** The time of every unpacked file, in seconds, by which one that has been written to since is told apart. */
const STAMP = 1_700_000_000;

/**
 * Makes `folder` hold the files, and writes only those that are missing or changed. So a cache that was cleaned in part
 * cannot leave a role without one of its files. Each appears whole, and runs that start together do not collide.
 */
export function unpack(folder: string, files: readonly PackedFile[], contents: () => Buffer): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (statSync(folder).uid !== process.getuid?.()) throw new Error('it belongs to another user');
  let offset = 0;
  for (const { path, size, executable } of files) {
    const file = join(folder, path);
    const found = statSync(file, { throwIfNoEntry: false });
    if (found?.size !== size || found.mtimeMs !== STAMP * 1000) {
      // Beside the roles, a reader of a folder could take it for one of theirs.
      const partial = join(folder, `.partial-${process.pid}-${Math.random()}`);
      writeFileSync(partial, contents().subarray(offset, offset + size), { mode: executable ? 0o555 : 0o444 });
      utimesSync(partial, STAMP, STAMP);
      mkdirSync(dirname(file), { recursive: true });
      renameSync(partial, file);
    }
    offset += size;
  }
}
