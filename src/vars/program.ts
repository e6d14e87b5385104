import { accessSync, closeSync, constants, openSync, readSync } from 'node:fs';
import { inputError } from '../document/diagnostic.js';
import { statPath } from './loader.js';

const MAX_OUTPUT = 256 * 1024 * 1024;

/** The executable bit alone is not enough: every file on a Windows or FAT mount has it. */
export function isProgram(file: string): boolean {
  const head = Buffer.alloc(4);
  try {
    if (!statPath(file)?.isFile()) return false;
    accessSync(file, constants.X_OK);
    const descriptor = openSync(file, 'r');
    readSync(descriptor, head);
    closeSync(descriptor);
  } catch {
    return false;
  }
  const start = head.toString('latin1');
  return start.startsWith('#!') || start === '\x7FELF' || start === '\xCF\xFA\xED\xFE' || start === '\xCA\xFE\xBA\xBE';
}

/** What one of the user's programs prints. It keeps the terminal, so that it can ask for a login or a passphrase. */
export function runProgram(what: string, file: string, args: readonly string[]): Buffer {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { error, status, signal, stdout } = spawnSync(file, args, {
    stdio: ['inherit', 'pipe', 'inherit'],
    maxBuffer: MAX_OUTPUT,
  });
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === 'ENOENT') {
    const fix = 'Check the program named after "#!", and that the file does not have Windows line endings.';
    throw inputError(`cannot start ${what} ${file}`, undefined, fix);
  }
  if (error)
    throw inputError(`${what} ${file} ${code === 'ENOBUFS' ? 'printed more than 256 MiB' : `failed: ${code}`}`);
  if (status !== 0)
    throw inputError(`${what} ${file} ${signal ? `was ended by ${signal}` : `exited with status ${status}`}`);
  return stdout;
}
