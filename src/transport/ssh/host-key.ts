import { createHash } from 'node:crypto';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { type Prompt, UnreachableError } from '../connection.js';
import type { Services } from '../link.js';
import { quote } from '../script.js';
import { addKnownKey, type KnownKey, knownKeys } from './known-hosts.js';
import { patternList } from './patterns.js';
import { inTurn } from './questions.js';
import type { Settings } from './settings.js';

const ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

interface HostKey {
  readonly type: string;
  readonly base64: string;
  readonly fingerprint: string;
}

/** The key is not known, and the operator can be asked. ssh2 cannot wait in mid-handshake, so that comes after. */
export class UnconfirmedKey extends Error {
  constructor(readonly confirm: () => Promise<void>) {
    super('the host key is not known');
  }
}

/** Decides whether one host is who it claims to be. */
export class HostKeyCheck {
  private readonly known: KnownKey[];
  private accepted: string | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly services: Services,
  ) {
    this.known = this.lookUp(settings.hostKeyName);
  }

  /** Types that are on record come first, or a host with several keys would show one that is not. */
  algorithms(): ServerHostKeyAlgorithm[] {
    const types = this.known.filter((key) => !key.marker).map((key) => key.type);
    const recorded = ALGORITHMS.filter((name) => types.includes(name.startsWith('rsa-') ? 'ssh-rsa' : name));
    const wish = this.settings.hostKeyAlgorithms;
    const listed = patternList(wish.replace(/^-/, '').split(','));
    const allowed = (name: string): boolean => /^[+^]/.test(wish) || listed(name) !== wish.startsWith('-');
    const chosen = [...new Set([...recorded, ...ALGORITHMS])].filter(allowed);
    if (chosen.length > 0) return chosen;
    throw new UnreachableError(`HostKeyAlgorithms ${wish} leaves none of ${ALGORITHMS.join(', ')}`);
  }

  /** Throws unless the key is to be trusted. */
  verify(blob: Buffer): void {
    const key = describe(blob);
    if (key.base64 === this.accepted || this.isOnRecord(key, this.known)) return;
    const { hostKeyName, host, unknownHostKey, batchMode } = this.settings;
    // Another connection may have recorded a key since this one looked.
    if (this.isOnRecord(key, this.lookUp(hostKeyName))) return;
    // OpenSSH also takes a key that is recorded without the port.
    const portless = hostKeyName.startsWith('[') ? this.lookUp(host.toLowerCase()) : [];
    const sameKey = portless.filter((known) => known.base64 === key.base64);
    if (this.isOnRecord(key, sameKey)) return;
    const { prompt } = this.services;
    if (unknownHostKey === 'accept') this.record(key);
    else if (unknownHostKey === 'ask' && prompt && !batchMode) throw new UnconfirmedKey(() => this.ask(key, prompt));
    else throw this.unknown(key);
  }

  private lookUp(name: string): KnownKey[] {
    return knownKeys([...this.settings.userKnownHosts, ...this.settings.globalKnownHosts], name);
  }

  /** False if the host has no key on record. Throws if it has others, or if this one is revoked. */
  private isOnRecord(key: HostKey, known: readonly KnownKey[]): boolean {
    const { place, hostKeyName } = this.settings;
    const revoked = known.find((each) => each.marker === '@revoked' && each.base64 === key.base64);
    if (revoked) {
      throw new UnreachableError(
        `the host key of ${place} (${key.fingerprint}) is revoked in ${revoked.file}:${revoked.line}. ` +
          'Give the host a new key',
      );
    }
    const plain = known.filter((each) => !each.marker);
    if (plain.some((each) => each.base64 === key.base64)) return true;
    const other = plain.find((each) => each.type === key.type) ?? plain[0];
    if (!other) return false;
    throw new UnreachableError(
      `the host key of ${place} has changed: it is now ${key.type} ${key.fingerprint}, which is not the key in ` +
        `${other.file}:${other.line}. Someone may be intercepting the connection. If the host was reinstalled, ` +
        `forget the old key with: ssh-keygen -R ${quote(hostKeyName)} -f ${quote(other.file)}`,
    );
  }

  private unknown(key: HostKey): UnreachableError {
    const { place, host, port, userKnownHosts } = this.settings;
    const authority = this.known.some((each) => each.marker === '@cert-authority');
    return new UnreachableError(
      `the host key of ${place} is not known (${key.type} ${key.fingerprint})` +
        `${authority ? ', and host certificates are not supported' : ''}. Check that fingerprint, then record it ` +
        `with: ssh-keyscan -p ${port} ${quote(host)} >> ${quote(userKnownHosts[0] ?? 'known_hosts')}. Or trust new ` +
        'hosts on first use with ansible_ssh_common_args: -o StrictHostKeyChecking=accept-new',
    );
  }

  private ask(key: HostKey, prompt: Prompt): Promise<void> {
    return inTurn(async () => {
      if (this.isOnRecord(key, this.lookUp(this.settings.hostKeyName))) return;
      const question = `The host key of ${this.settings.place} is not known: ${key.type} ${key.fingerprint}\nTrust it? (yes/no) `;
      const answer = (await prompt(question, { secret: false })).trim();
      if (!/^y(es)?$/i.test(answer) && answer !== key.fingerprint) throw this.unknown(key);
      this.record(key);
    });
  }

  private record(key: HostKey): void {
    this.accepted = key.base64;
    const { userKnownHosts, hostKeyName, hashKnownHosts } = this.settings;
    const [file] = userKnownHosts;
    try {
      if (file) addKnownKey(file, hostKeyName, hashKnownHosts, key.type, key.base64);
    } catch (error) {
      this.services.warn(`cannot record new host keys in ${file}: ${(error as Error).message}`);
    }
  }
}

function describe(blob: Buffer): HostKey {
  const digest = createHash('sha256').update(blob).digest('base64');
  return {
    type: blob.toString('latin1', 4, 4 + blob.readUInt32BE(0)),
    base64: blob.toString('base64'),
    fingerprint: `SHA256:${digest.replace(/=+$/, '')}`,
  };
}
