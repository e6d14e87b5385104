import { createHash } from 'node:crypto';
import { TaskFailure } from '../module.js';

/** A public key with its user names, subkeys and signatures. */
export interface PublicKey {
  /** In upper-case hexadecimal: the key's own, then those of its subkeys. */
  readonly fingerprints: string[];
  bytes: Buffer;
}

const [PUBLIC_KEY, PUBLIC_SUBKEY] = [6, 14];
const [BEGIN, END] = ['-----BEGIN PGP PUBLIC KEY BLOCK-----', '-----END PGP PUBLIC KEY BLOCK-----'];

export function isArmored(data: Buffer): boolean {
  return data.includes(BEGIN);
}

function withoutArmor(data: Buffer): Buffer {
  const blocks = data.toString('latin1').split(BEGIN).slice(1);
  const body = (block: string): string[] => block.split(END)[0]?.match(/^[ \t]*[A-Za-z0-9+/]+={0,2}(?=\s*$)/gm) ?? [];
  return Buffer.concat(blocks.map((block) => Buffer.from(body(block).join(''), 'base64')));
}

export function armored(bytes: Buffer): string {
  let crc = 0xb704ce;
  for (const byte of bytes) {
    crc ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) crc = crc & 0x800000 ? (crc << 1) ^ 0x1864cfb : crc << 1;
  }
  const sum = Buffer.from([crc >> 16, crc >> 8, crc]).toString('base64');
  return `${BEGIN}\n\n${bytes.toString('base64').replace(/.{1,64}/g, '$&\n')}=${sum}\n${END}\n`;
}

/** The packet at the start of `data`, as RFC 4880 section 4.2 frames it. */
function firstPacket(data: Buffer): { tag: number; start: number; end: number } | undefined {
  const [first = 0, second = 0, third = 0] = data;
  if (!(first & 0x80) || data.length < 6) return undefined;
  const framed = (tag: number, start: number, length: number) =>
    start + length <= data.length ? { tag, start, end: start + length } : undefined;
  if (!(first & 0x40)) {
    const size = 1 << (first & 3);
    return size === 8 ? undefined : framed((first >> 2) & 15, 1 + size, data.readUIntBE(1, size));
  }
  if (second < 192) return framed(first & 63, 2, second);
  if (second < 224) return framed(first & 63, 3, ((second - 192) << 8) + third + 192);
  return second === 255 ? framed(first & 63, 6, data.readUInt32BE(2)) : undefined;
}

/** The keys in a key file or keyring. It only tells keys apart, so that hosts need no gpg; it verifies nothing. */
export function readKeys(data: Buffer): PublicKey[] {
  const keys: PublicKey[] = [];
  let rest = isArmored(data) ? withoutArmor(data) : data;
  for (let packet = firstPacket(rest); packet; packet = firstPacket(rest)) {
    if (packet.tag === PUBLIC_KEY) keys.push({ fingerprints: [], bytes: Buffer.alloc(0) });
    const key = keys.at(-1);
    if (!key) return [];
    if (packet.tag === PUBLIC_KEY || packet.tag === PUBLIC_SUBKEY) {
      const body = rest.subarray(packet.start, packet.end);
      const hash = createHash('sha1').update(Buffer.from([0x99, body.length >> 8, body.length]));
      key.fingerprints.push(hash.update(body).digest('hex').toUpperCase());
    }
    key.bytes = Buffer.concat([key.bytes, rest.subarray(0, packet.end)]);
    rest = rest.subarray(packet.end);
  }
  return keys;
}

export function requireKeys(data: Buffer, origin: string): PublicKey[] {
  const keys = readKeys(data);
  if (keys.length === 0) throw new TaskFailure(`${origin} holds no OpenPGP public key`);
  return keys;
}

/** A key's id or fingerprint as `PublicKey.fingerprints` end, or undefined if the text is not one. */
export function keyId(text: string): string | undefined {
  return /^(?:0X)?([0-9A-F]{8}|[0-9A-F]{16,40})$/.exec(text.replace(/\s/g, '').toUpperCase())?.[1];
}

export function hasId(key: PublicKey, id: string): boolean {
  return key.fingerprints.some((fingerprint) => fingerprint.endsWith(id));
}
