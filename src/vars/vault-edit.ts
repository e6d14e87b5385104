import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import { fileError, readBytes } from '../document/read.js';
import { statPath } from './loader.js';
import { encrypt, type Opened } from './vault.js';
import { replaceFile } from './vault-file.js';

/**
 * Lets the user edit a vault's plain text, and says whether the file was written. The text lives in a private folder
 * that goes whatever happens, with the editor's swap and backup files.
 */
export async function editVault(file: string, before: Buffer | undefined, { plain, key }: Opened): Promise<boolean> {
  let folder: string;
  try {
    // Found out now, not after the user has typed.
    accessSync(dirname(file), constants.W_OK);
    folder = mkdtempSync(join(scratchFolder(), 'tsplay-vault-'));
  } catch (error) {
    throw fileError('edit', file, error);
  }
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    const draft = join(folder, basename(file));
    writeFileSync(draft, plain, { mode: 0o600 });
    const failure = await runEditor(draft);
    if (failure)
      throw inputError(`the editor ${failure}, so ${file} is unchanged`, undefined, 'EDITOR names the editor to use.');
    const edited = readBytes(draft);
    if (edited.equals(plain)) return false;
    const encrypted = Buffer.from(encrypt(edited, key));
    const now = statPath(file) && readBytes(file);
    if (now && !before?.equals(now)) {
      const aside = `${file}.${process.pid}.edited`;
      replaceFile(aside, encrypted, false);
      throw inputError(
        `${file} was changed by something else during the edit`,
        undefined,
        `Your version is in ${aside}, encrypted.`,
      );
    }
    replaceFile(file, encrypted, false);
    return true;
  } finally {
    process.off('exit', remove);
    remove();
  }
}

/** Memory rather than disk where there is the choice, so that not even a power cut leaves plain text. */
function scratchFolder(): string {
  if (process.env.TMPDIR) return tmpdir();
  try {
    accessSync('/dev/shm', constants.W_OK);
    return '/dev/shm';
  } catch {
    return tmpdir();
  }
}

/** Resolves to what went wrong, if anything did. */
function runEditor(draft: string): Promise<string | undefined> {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const editor = process.env.EDITOR || process.env.VISUAL || 'vi';
  // Through a shell, as git does, because the setting may hold options: "code --wait".
  const child = spawn('/bin/sh', ['-c', `exec ${editor} "$1"`, 'editor', draft], { stdio: 'inherit' });
  let stoppedBy: string | undefined;
  const stop = (signal: NodeJS.Signals): void => {
    stoppedBy = signal;
    child.kill(signal);
  };
  // The terminal sends Ctrl-C to the editor too, and what it means is the editor's business.
  const leave = (): void => {};
  const handlers = Object.entries({ SIGTERM: stop, SIGHUP: stop, SIGINT: leave, SIGQUIT: leave });
  for (const [signal, handler] of handlers) process.on(signal, handler);
  return new Promise<string | undefined>((resolve) => {
    child.once('error', (error) => resolve(`could not be started (${error.message})`));
    child.once('exit', (status, signal) => {
      const ended = stoppedBy ?? signal;
      resolve(ended ? `was ended by ${ended}` : status === 0 ? undefined : `exited with status ${status}`);
    });
  }).finally(() => {
    for (const [signal, handler] of handlers) process.off(signal, handler);
  });
}
