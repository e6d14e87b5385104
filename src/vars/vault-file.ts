import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import { decodeText, fileError } from '../document/read.js';
import { statPath } from './loader.js';
import { decrypt, holdsVault, type Opened, type VaultKeys } from './vault.js';

export function openVault(bytes: Buffer, file: string, keys: VaultKeys): Opened {
  if (!holdsVault(bytes)) {
    const inline = bytes.includes('!vault')
      ? 'To see a !vault value in it: tsplay vars HOST NAME --show-secrets'
      : undefined;
    throw inputError(`${file} is not an encrypted file`, undefined, inline);
  }
  return decrypt(decodeText(bytes, file), keys, { file, line: 1, column: 1 });
}

/** Replaces a file in one step, through any link to it. Plain text and new files are for their owner alone. */
export function replaceFile(file: string, bytes: Buffer, isPlain: boolean): void {
  const old = statPath(file);
  if (old && !old.isFile()) throw inputError(`cannot write ${file}: it is not a regular file`);
  const target = old ? realpathSync(file) : file;
  const temporary = join(dirname(target), `.${basename(target).slice(0, 100)}.${Math.random().toString(36).slice(2)}`);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(temporary, 'wx', 0o600);
    writeFileSync(descriptor, bytes);
    if (old && process.getuid?.() === 0) fchownSync(descriptor, old.uid, old.gid);
    if (old) fchmodSync(descriptor, old.mode & (isPlain ? 0o700 : 0o777));
    fsyncSync(descriptor);
    renameSync(temporary, target);
  } catch (error) {
    if (descriptor !== undefined) rmSync(temporary, { force: true });
    throw fileError('write', file, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
