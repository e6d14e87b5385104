import { basename, extname, resolve } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import { decodeText, readBytes } from '../document/read.js';
import { expandHome } from './extra-vars.js';
import { isProgram, runProgram } from './program.js';
import type { VaultKey } from './vault.js';

/** Asks for a password without showing it. */
export type AskSecret = (question: string) => Promise<string>;

/** Reads the password for each of `FILE`, `prompt`, `ID@FILE` and `ID@prompt`. */
export async function readVaultKeys(identities: readonly string[], ask?: AskSecret): Promise<VaultKey[]> {
  const keys: VaultKey[] = [];
  for (const identity of new Set(identities)) {
    const [, id, source = identity] = /^([^@/]*)@(.*)$/s.exec(identity) ?? [];
    if (id && /[;\s]/.test(id)) throw inputError(`the vault id "${id}" cannot hold a space or a semicolon`);
    const password = source === 'prompt' ? await prompted(id, ask) : fromFile(expandHome(source), id);
    if (password.length === 0) throw inputError(`the vault password from ${source} is empty`);
    keys.push({ id: id || undefined, password });
  }
  return keys;
}

async function prompted(id: string | undefined, ask?: AskSecret): Promise<Buffer> {
  if (!ask)
    throw inputError('there is no terminal to ask for the vault password', undefined, 'Use --vault-password-file.');
  return Buffer.from((await ask(id ? `Vault password (${id}): ` : 'Vault password: ')).trim());
}

function fromFile(file: string, id: string | undefined): Buffer {
  if (isProgram(file)) {
    const args = id && basename(file, extname(file)).endsWith('-client') ? ['--vault-id', id] : [];
    return trimmed(runProgram('the vault password program', resolve(file), args), /^[\r\n]+|[\r\n]+$/g);
  }
  const bytes = readBytes(file);
  // A password may be any bytes, so only a byte order mark makes it text to decode.
  const marked = /^(?:efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3));
  return trimmed(marked ? Buffer.from(decodeText(bytes, file)) : bytes, /^[ \t-\r]+|[ \t-\r]+$/g);
}

function trimmed(bytes: Buffer, ends: RegExp): Buffer {
  return Buffer.from(bytes.toString('latin1').replace(ends, ''), 'latin1');
}
