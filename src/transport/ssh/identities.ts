import ssh2, { type ParsedKey } from 'ssh2';
import type { Prompt } from '../connection.js';
import { cachedReader } from './files.js';
import { keyFiles } from './needs.js';
import { inTurn } from './questions.js';
import type { Settings } from './settings.js';

const PASSPHRASE_ATTEMPTS = 3;

export type Identity =
  | { readonly kind: 'key'; readonly label: string; readonly key: ParsedKey }
  | { readonly kind: 'agent'; readonly label: string; readonly key: ParsedKey; readonly socket: string }
  | { readonly kind: 'encrypted'; readonly label: string; readonly file: KeyFile };

export interface KeyFile {
  readonly path: string;
  readonly text: string;
  readonly problem: string | undefined;
  readonly publicKey: ParsedKey | undefined;
  privateKey: ParsedKey | undefined;
  /** The one question about its passphrase, shared by all hosts. */
  unlocking?: Promise<ParsedKey | undefined>;
}

function parseKey(data: string | Buffer, passphrase?: string): ParsedKey | Error {
  try {
    const parsed: ParsedKey | ParsedKey[] | Error = ssh2.utils.parseKey(data, passphrase);
    return [parsed].flat()[0] ?? new Error('it holds no key');
  } catch (error) {
    return error as Error;
  }
}

const readKeyFile = cachedReader((text, path): KeyFile => {
  const key = parseKey(text);
  if (!(key instanceof Error)) {
    return { path, text, problem: undefined, publicKey: key, privateKey: key.isPrivateKey() ? key : undefined };
  }
  const problem = /no passphrase given/.test(key.message) ? undefined : key.message;
  return { path, text, problem, publicKey: embeddedPublicKey(text), privateKey: undefined };
});

/** OpenSSH's format keeps the public key in the clear, after a magic word, three strings and a count. */
function embeddedPublicKey(text: string): ParsedKey | undefined {
  const body = /BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text)?.[1];
  if (!body) return undefined;
  const data = Buffer.from(body, 'base64');
  let at = 'openssh-key-v1\0'.length;
  for (let skipped = 0; skipped < 3 && at + 4 <= data.length; skipped++) at += 4 + data.readUInt32BE(at);
  if (at + 8 > data.length) return undefined;
  const key = parseKey(data.subarray(at + 8, at + 8 + data.readUInt32BE(at + 4)));
  return key instanceof Error ? undefined : key;
}

export function unlock(file: KeyFile, prompt: Prompt): Promise<ParsedKey | undefined> {
  file.unlocking ??= inTurn(async () => {
    for (let attempt = 0; attempt < PASSPHRASE_ATTEMPTS && !file.privateKey; attempt++) {
      const passphrase = await prompt(`Passphrase for ${file.path}: `, { secret: true });
      if (passphrase === '') break;
      const key = parseKey(file.text, passphrase);
      if (!(key instanceof Error)) file.privateKey = key;
    }
    return file.privateKey;
  });
  return file.unlocking;
}

const listings = new Map<string, Promise<ParsedKey[] | Error>>();

/** Hosts that ask at the same time share one answer. */
function agentKeys(socket: string): Promise<ParsedKey[] | Error> {
  const listing =
    listings.get(socket) ??
    new Promise<ParsedKey[] | Error>((resolve) => {
      new ssh2.OpenSSHAgent(socket).getIdentities((error, keys) => resolve(error ?? ((keys ?? []) as ParsedKey[])));
    }).finally(() => listings.delete(socket));
  listings.set(socket, listing);
  return listing;
}

/** The keys to offer, named files first. Why any was left out goes to `note`. The agent is asked only when needed. */
export async function* identities(settings: Settings, note: (text: string) => void): AsyncGenerator<Identity> {
  const named = settings.identityFiles.length > 0;
  const files = keyFiles(settings).flatMap((path) => {
    const file = readKeyFile(path);
    if (!file && named) note(`${path} does not exist`);
    return file ?? [];
  });
  const offered = new Set<KeyFile>();
  for (const file of named ? files : []) {
    if (!file.privateKey) continue;
    offered.add(file);
    yield { kind: 'key', label: file.path, key: file.privateKey };
  }

  const socket = settings.agent;
  const listed = socket === undefined ? [] : await agentKeys(socket);
  if (listed instanceof Error) note(`the agent at ${socket} does not answer`);
  const fileOf = (key: ParsedKey): KeyFile | undefined =>
    files.find((file) =>
      (file.publicKey ?? readKeyFile(`${file.path}.pub`)?.publicKey)?.getPublicSSH().equals(key.getPublicSSH()),
    );
  const keys = listed instanceof Error ? [] : listed;
  for (const key of [...keys.filter(fileOf), ...keys.filter((each) => !settings.identitiesOnly && !fileOf(each))]) {
    const file = fileOf(key);
    if (socket === undefined || (file && offered.has(file))) continue;
    if (file) offered.add(file);
    yield { kind: 'agent', label: `${file?.path ?? (key.comment || key.type)} from the agent`, key, socket };
  }

  for (const file of files) {
    if (offered.has(file)) continue;
    if (file.privateKey) yield { kind: 'key', label: file.path, key: file.privateKey };
    else if (file.problem) note(`${file.path} cannot be used (${file.problem})`);
    else if (/PRIVATE KEY|^PuTTY/.test(file.text)) yield { kind: 'encrypted', label: file.path, file };
    else note(`${file.path} is a public key, and no agent holds its private key`);
  }
}
