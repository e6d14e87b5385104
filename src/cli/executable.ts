// The start of the single executable, which scripts/package.js makes. Roles, Python helpers and esbuild's program must
// be real files, so it keeps a copy of the package in the user's cache and runs that.
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { getRawAsset } from 'node:sea';
import { pathToFileURL } from 'node:url';
import { EXIT } from '../run/options.js';
import { loadProgram } from './compiled.js';
import { start } from './start.js';
import { type PackedFile, unpack } from './unpack.js';

declare const PACKED: { readonly version: string; readonly hash: string; readonly files: readonly PackedFile[] };

function unpacked(): string {
  const { XDG_CACHE_HOME = '' } = process.env;
  let folder = '~/.cache';
  try {
    const cache = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache');
    // sudo may keep HOME, and root must neither run a user's files nor leave its own in their way.
    folder = join(cache, `tsplay-${process.getuid?.()}`, `${PACKED.version}-${PACKED.hash}`);
    unpack(folder, PACKED.files, () => Buffer.from(getRawAsset('files') as ArrayBuffer));
    return folder;
  } catch (error) {
    process.stderr.write(
      `error: cannot keep tsplay's own files in ${folder}: ${(error as Error).message}\n` +
        '  Set XDG_CACHE_HOME to a folder that you may write to.\n',
    );
    process.exit(EXIT.badInput);
  }
}

void start(PACKED.version, () => loadProgram(pathToFileURL(join(unpacked(), 'dist/program.js'))));
