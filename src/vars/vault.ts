import { textOf } from '../document/bytes.js';
import { InputError, inputError, type Position } from '../document/diagnostic.js';

/** One password, with the label that a 1.2 vault names it by. */
export interface VaultKey {
  readonly id?: string;
  readonly password: Buffer;
}

export type VaultKeys = readonly VaultKey[];

const VAULT_MARK = '$ANSIBLE_VAULT;';
const ITERATIONS = 10_000;

/** Loaded on first use: most runs hold no vault. */
function crypto(): typeof import('node:crypto') {
  return process.getBuiltinModule('node:crypto');
}

/** How many of a file's first bytes `holdsVault` needs. */
export const VAULT_HEAD = 64;

/** Whether bytes start as a vault does, even after an editor has saved them as UTF-16 or with a byte order mark. */
export function holdsVault(bytes: Buffer): boolean {
  const head = bytes.subarray(0, VAULT_HEAD);
  return head.includes('$') && textOf(head).trimStart().startsWith(VAULT_MARK);
}

/** Encrypts in Ansible's format: 1.2 if the key has a label, and 1.1 otherwise. */
export function encrypt(plain: Buffer, { id, password }: VaultKey): string {
  const salt = crypto().randomBytes(32);
  const keys = derive(password, salt);
  // The format pads to whole blocks, though counter mode has no need to.
  const padding = 16 - (plain.length % 16);
  const cipherText = applyCipher(keys, Buffer.concat([plain, Buffer.alloc(padding, padding)]));
  const parts = [salt, sign(keys, cipherText), cipherText].map((part) => part.toString('hex'));
  const body = Buffer.from(parts.join('\n')).toString('hex');
  const header = id && id !== 'default' ? `1.2;AES256;${id}` : '1.1;AES256';
  return `${VAULT_MARK}${header}\n${body.replace(/.{1,80}/g, '$&\n')}`;
}

/** No password that was given opens a vault. */
export class LockedError extends InputError {}

export interface Opened {
  readonly plain: Buffer;
  /** The password that fitted, under the vault's own label. */
  readonly key: VaultKey;
}

/** Tries each password, those with the vault's label first. */
export function decrypt(text: string, keys: VaultKeys, at: Position): Opened {
  const { id, salt, signature, cipherText } = parseEnvelope(text, at);
  const vault = id ? `this vault (id "${id}")` : 'this vault';
  if (keys.length === 0) {
    const fix = 'Give one with --vault-password-file FILE, --vault-id ID@FILE or --ask-vault-pass.';
    throw new LockedError([{ severity: 'error', message: `${vault} needs a password`, at, fix }]);
  }
  for (const { password } of keys.toSorted((a, b) => Number(b.id === id) - Number(a.id === id))) {
    const derived = derive(password, salt);
    if (!crypto().timingSafeEqual(sign(derived, cipherText), signature)) continue;
    const padded = applyCipher(derived, cipherText);
    return { plain: padded.subarray(0, padded.length - (padded.at(-1) ?? 0)), key: { id, password } };
  }
  const fix = 'Check the password. If it is right, the encrypted text has been altered.';
  const message = `wrong vault password: ${keys.length > 1 ? 'none opens' : 'it does not open'} ${vault}`;
  throw new LockedError([{ severity: 'error', message, at, fix }]);
}

interface Envelope {
  readonly id?: string;
  readonly salt: Buffer;
  readonly signature: Buffer;
  readonly cipherText: Buffer;
}

function parseEnvelope(text: string, at: Position): Envelope {
  const header = /^\s*\$ANSIBLE_VAULT;([^;\s]*);([^;\s]*)(?:;([^\n]*))?/.exec(text);
  if (!header) {
    throw inputError(`a vault must start with "${VAULT_MARK}"`, at, 'Make one with: tsplay vault encrypt-string');
  }
  const [whole, version, cipher, id] = header;
  if ((version !== '1.1' && version !== '1.2') || cipher !== 'AES256') {
    throw inputError(`unknown vault format ${version} with ${cipher}`, at, 'tsplay reads 1.1 and 1.2 with AES256.');
  }
  const body = text.slice(whole.length).replace(/\s+/g, '');
  const inner = Buffer.from(body, 'hex').toString('latin1');
  const parts = inner.split('\n').map((part) => Buffer.from(part, 'hex'));
  const [salt, signature, cipherText] = parts;
  const intact = inner.length * 2 === body.length && parts.length === 3 && signature?.length === 32;
  if (!intact || !salt || !cipherText?.length || cipherText.length % 16 !== 0) {
    throw inputError('this vault is damaged or cut short', at, 'Restore it from version control or a backup.');
  }
  return { id: id?.trim() || undefined, salt, signature, cipherText };
}

/** 32 bytes of cipher key, 32 of signing key and 16 of counter. */
function derive(password: Buffer, salt: Buffer): Buffer {
  return crypto().pbkdf2Sync(password, salt, ITERATIONS, 80, 'sha256');
}

/** Counter mode is its own inverse. */
function applyCipher(keys: Buffer, data: Buffer): Buffer {
  return crypto().createCipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(data);
}

function sign(keys: Buffer, cipherText: Buffer): Buffer {
  return crypto().createHmac('sha256', keys.subarray(32, 64)).update(cipherText).digest();
}
