import { createHash } from 'node:crypto';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { type Prompt, UnreachableError } from '../connection.js';
import type { Services } from '../link.js';
import { addKnownKey, type KnownKey, knownKeys } from './known-hosts.js';
import { changedKey, revokedKey, trustQuestion, USE_OPENSSH, unknownKey } from './messages.js';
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
    const { place, requiredRsaSize } = this.settings;
    if (key.type === 'ssh-rsa' && rsaBits(blob) < requiredRsaSize) {
      throw new UnreachableError(
        `the RSA host key of ${place} has ${rsaBits(blob)} bits, and RequiredRSASize asks for ${requiredRsaSize}`,
      );
    }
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
    if (revoked) throw revokedKey(place, named(key), `${revoked.file}:${revoked.line}`);
    const plain = known.filter((each) => !each.marker);
    if (plain.some((each) => each.base64 === key.base64)) return true;
    const other = plain.find((each) => each.type === key.type) ?? plain[0];
    if (!other) return false;
    throw changedKey(place, named(key), hostKeyName, other.file, other.line);
  }

  private unknown(key: HostKey): UnreachableError {
    const authority = this.known.some((each) => each.marker === '@cert-authority');
    const remark = authority ? `ssh2 cannot check host certificates: ${USE_OPENSSH}` : undefined;
    return unknownKey(this.settings, named(key), this.settings.userKnownHosts[0], remark);
  }

  private ask(key: HostKey, prompt: Prompt): Promise<void> {
    return inTurn(async () => {
      if (this.isOnRecord(key, this.lookUp(this.settings.hostKeyName))) return;
      const answer = (await prompt(trustQuestion(this.settings.place, named(key)), { secret: false })).trim();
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

function named({ type, fingerprint }: HostKey): string {
  return `${type} ${fingerprint}`;
}

/** The modulus is the rest of the key, after its type, its exponent and its own length. */
function rsaBits(blob: Buffer): number {
  const exponentAt = 4 + blob.readUInt32BE(0);
  const modulus = blob.subarray(exponentAt + 4 + blob.readUInt32BE(exponentAt) + 4);
  return BigInt(`0x0${modulus.toString('hex')}`).toString(2).length;
}

function describe(blob: Buffer): HostKey {
  const digest = createHash('sha256').update(blob).digest('base64');
  return {
    type: blob.toString('latin1', 4, 4 + blob.readUInt32BE(0)),
    base64: blob.toString('base64'),
    fingerprint: `SHA256:${digest.replace(/=+$/, '')}`,
  };
}
