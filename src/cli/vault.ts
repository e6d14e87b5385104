import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { inputError, Problems } from '../document/diagnostic.js';
import { readBytes } from '../document/read.js';
import { readAnsibleConfig } from '../inventory/ansible-cfg.js';
import { type VaultOptions, vaultIdentities } from '../inventory/inputs.js';
import { statPath } from '../vars/loader.js';
import { encrypt, holdsVault, type VaultKey, type VaultKeys } from '../vars/vault.js';
import { editVault } from '../vars/vault-edit.js';
import { openVault, replaceFile } from '../vars/vault-file.js';
import { readVaultKeys } from '../vars/vault-keys.js';
import { addVaultOptions, secretAsker } from './inputs.js';

interface Options extends VaultOptions {
  readonly output?: string;
  readonly name?: string;
  readonly encryptVaultId?: string;
}

const STANDARD = '-';

export function register(program: Command): void {
  const vault = program.command('vault').description("encrypt and decrypt files and values in Ansible's vault format");
  const command = (usage: string, description: string): Command =>
    addVaultOptions(vault.command(usage).description(description));
  const output = ['--output <file>', 'write here instead of in place; "-" is standard output'] as const;
  const choice = ['--encrypt-vault-id <id>', 'which of several passwords to encrypt with'] as const;
  command('encrypt [files...]', 'encrypt files in place, or standard input')
    .option(...output)
    .option(...choice)
    .action(encryptFiles);
  command('decrypt [files...]', 'decrypt files in place, or standard input')
    .option(...output)
    .action(decryptFiles);
  command('view <files...>', 'print what encrypted files hold').action((files: string[], options: Options) =>
    decryptFiles(files, { ...options, output: STANDARD }),
  );
  command('edit <file>', 'edit an encrypted file in $EDITOR, or create one')
    .option(...choice)
    .action(edit);
  command('encrypt-string [text]', 'print a !vault value to paste into YAML; without text, read it from standard input')
    .alias('encrypt_string')
    .option('-n, --name <variable>', 'put this variable name before it')
    .option(...choice)
    .action(encryptString);
}

/** With no password named anywhere, asks for one: twice if it is new, since a slip would lock the file for good. */
async function passwords(options: Options, isNew: boolean): Promise<VaultKeys> {
  const problems = new Problems();
  const identities = vaultIdentities(options, readAnsibleConfig(process.cwd(), problems));
  problems.throwIfFailed();
  const ask = secretAsker();
  const askTwice = async (question: string): Promise<string> => {
    const answer = await ask?.(question);
    if (answer === undefined || answer !== (await ask?.('Type it again: ')))
      throw inputError('the two passwords differ');
    return answer;
  };
  return readVaultKeys(identities.length > 0 ? identities : ['prompt'], ask && isNew ? askTwice : ask);
}

function chooseKey(keys: VaultKeys, { encryptVaultId: id }: Options): VaultKey {
  const candidates = keys.filter((key) => id === undefined || (key.id ?? 'default') === id);
  const [key] = candidates;
  const ids = [...new Set(keys.map((each) => each.id ?? 'default'))];
  if (!key) throw inputError(`no password has the vault id "${id}"`, undefined, `The ids are: ${ids.join(', ')}.`);
  if (id === undefined && ids.length > 1) {
    throw inputError(
      'there are several passwords to encrypt with',
      undefined,
      `Choose with --encrypt-vault-id: ${ids.join(', ')}.`,
    );
  }
  return key;
}

function readAll(files: readonly string[], { output }: Options): { file: string; bytes: Buffer }[] {
  if (files.length > 1 && output !== undefined && output !== STANDARD)
    throw inputError('--output takes the result of one file');
  if (files.length === 0 && process.stdin.isTTY) throw inputError('name a file, or pipe text in');
  return [...new Set(files.length > 0 ? files : [STANDARD])].map((file) => ({
    file,
    bytes: file === STANDARD ? readFileSync(0) : readBytes(file),
  }));
}

/** Called once every result is known, so that one bad file leaves all of them as they were. */
function writeAll(results: readonly { file: string; bytes: Buffer }[], { output }: Options, done: string): void {
  for (const { file, bytes } of results) {
    const target = output ?? file;
    if (target === STANDARD) process.stdout.write(bytes);
    else {
      replaceFile(target, bytes, done === 'Decrypted');
      process.stderr.write(`${done} ${target}\n`);
    }
  }
}

async function encryptFiles(files: readonly string[], options: Options): Promise<void> {
  const inputs = readAll(files, options);
  const already = inputs.find(({ bytes }) => holdsVault(bytes));
  if (already) throw inputError(`${already.file} is already encrypted`);
  const key = chooseKey(await passwords(options, true), options);
  writeAll(
    inputs.map(({ file, bytes }) => ({ file, bytes: Buffer.from(encrypt(bytes, key)) })),
    options,
    'Encrypted',
  );
}

async function decryptFiles(files: readonly string[], options: Options): Promise<void> {
  const inputs = readAll(files, options);
  const keys = await passwords(options, false);
  writeAll(
    inputs.map(({ file, bytes }) => ({ file, bytes: openVault(bytes, file, keys).plain })),
    options,
    'Decrypted',
  );
}

async function edit(file: string, options: Options): Promise<void> {
  const before = statPath(file) && readBytes(file);
  const keys = await passwords(options, !before);
  const opened = before ? openVault(before, file, keys) : { plain: Buffer.alloc(0), key: chooseKey(keys, options) };
  const key = options.encryptVaultId === undefined ? opened.key : chooseKey(keys, options);
  const saved = await editVault(file, before, { plain: opened.plain, key });
  process.stderr.write(saved ? `Saved ${file}\n` : `Nothing changed, so ${file} was not written.\n`);
}

async function encryptString(text: string | undefined, options: Options): Promise<void> {
  const key = chooseKey(await passwords(options, true), options);
  const typed = text ?? (process.stdin.isTTY ? await secretAsker()?.('Text to encrypt: ') : undefined);
  const plain = typed === undefined ? readFileSync(0) : Buffer.from(typed);
  if (plain.length === 0) throw inputError('there is no text to encrypt');
  if (typed === undefined && plain.indexOf('\n') === plain.length - 1) {
    process.stderr.write('warning: the text ends in a newline, which is part of the value. printf %s adds none.\n');
  }
  const body = encrypt(plain, key).replace(/^(?=.)/gm, ' '.repeat(10));
  process.stdout.write(`${options.name ? `${options.name}: ` : ''}!vault |\n${body}`);
}
