import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cachedReader } from './files.js';
import { knownKeys } from './known-hosts.js';
import { USE_OPENSSH } from './messages.js';
import type { Settings } from './settings.js';

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
const DEFAULT_HARDWARE_KEYS = ['id_ed25519_sk', 'id_ecdsa_sk'];
const HARDWARE_TYPE = /sk-(ssh-ed25519|ecdsa-sha2-nistp256)/;

function inSshFolder(names: readonly string[]): string[] {
  return names.map((name) => join(homedir(), '.ssh', name));
}

/** The key files that ssh2 reads. */
export function keyFiles({ identityFiles }: Settings): readonly string[] {
  return identityFiles.length > 0 ? identityFiles : inSshFolder(DEFAULT_KEYS);
}

export function certificateOf(key: string): string {
  return `${key.replace(/(-cert)?\.pub$/, '')}-cert.pub`;
}

/** OpenSSH's format names the key's type in the clear, even under a passphrase. */
const readKind = cachedReader((text): 'hardware' | 'PKCS#8' | undefined => {
  const body = /BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text)?.[1];
  if (HARDWARE_TYPE.test(body ? Buffer.from(body, 'base64').toString('latin1') : text)) return 'hardware';
  return /BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text) ? 'PKCS#8' : undefined;
});

function kindOf(file: string): string | undefined {
  try {
    return readKind(file);
  } catch {
    // The client that tries the key says why it cannot be read.
    return undefined;
  }
}

export function isHardwareKey(file: string): boolean {
  return kindOf(file) === 'hardware';
}

/** What the user has set up for this host, or for a jump host before it, that only the OpenSSH program can do. */
export function needsOpenssh(settings: Settings): string | undefined {
  const { route, foreign, userKnownHosts, globalKnownHosts, hostKeyName } = settings;
  if (foreign) return `${foreign.origin}: ${foreign.written} is set`;
  const keys = keyFiles(settings);
  const certificate = keys.map(certificateOf).find(existsSync);
  if (certificate) return `${certificate} is a certificate`;
  const special = keys.find(kindOf);
  if (special) return `${special} is a ${kindOf(special)} key`;
  const known = knownKeys([...userKnownHosts, ...globalKnownHosts], hostKeyName);
  const authority = known.find((key) => key.marker === '@cert-authority');
  if (authority && known.every((key) => key.marker))
    return `${authority.file}:${authority.line} trusts a certificate authority`;
  return route.kind === 'jump' ? needsOpenssh(route.via) : undefined;
}

/** For a login that the host has refused: what the OpenSSH program could have offered, and ssh2 could not. */
export async function untried(settings: Settings, allowed: readonly string[]): Promise<string[]> {
  const { agent, identityFiles, foreign } = settings;
  const env = { ...process.env, SSH_AUTH_SOCK: agent };
  const listing =
    agent && (await promisify(execFile)('ssh-add', ['-L'], { env, timeout: 5000 }).catch(() => undefined));
  const held = listing ? listing.stdout : '';
  const hardware = identityFiles.length === 0 && inSshFolder(DEFAULT_HARDWARE_KEYS).find(existsSync);
  const causes = [
    !foreign && needsOpenssh(settings),
    held.includes('-cert-v01@') && 'the agent holds a certificate',
    HARDWARE_TYPE.test(held) && 'the agent holds a hardware key',
    hardware && `${hardware} is a hardware key`,
    allowed.some((method) => method.startsWith('gssapi')) && 'the host takes Kerberos tickets',
  ].filter(Boolean);
  return causes.length === 0 ? [] : [`Also, ${causes.join(', and ')}, which only OpenSSH can use: ${USE_OPENSSH}`];
}
