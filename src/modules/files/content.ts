import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, type Stats, statSync } from 'node:fs';
import { encode } from '../../document/bytes.js';
import { type Context, TaskFailure } from '../module.js';
import { hashOnThread } from './hash-file.js';

/** What a file should hold. */
export interface Content {
  readonly size: number;
  readonly sha256: string;
  /** Ansible's `checksum` return value. */
  readonly sha1: string;
  /** The bytes, or the controller file that they are streamed from. */
  readonly from: Buffer | { readonly file: string };
  /** It came out of a vault, so no diff shows it. */
  readonly secret?: boolean;
}

/** Controller files up to this size are read whole, and only they are shown in diffs. */
export const SMALL_FILE = 128 * 1024;

/** From this size, hashing takes longer than starting threads for it. */
const WORTH_THREADS = 32 * 1024 * 1024;

export function digest(algorithm: string, bytes: Buffer): string {
  return createHash(algorithm).update(bytes).digest('hex');
}

export function contentOf(data: string | Buffer, secret = false): Content {
  const bytes = typeof data === 'string' ? encode(data) : data;
  return { size: bytes.length, sha256: digest('sha256', bytes), sha1: digest('sha1', bytes), from: bytes, secret };
}

const hashed = new Map<string, { readonly version: string; readonly content: Promise<Content> }>();

/** The content of a controller file, decrypted if it is a vault. It is hashed once for all hosts, until it changes. */
export function controllerFile(context: Context, file: string, decrypt = true, known?: Stats): Promise<Content> {
  const plain = decrypt ? context.decryptFile(file) : undefined;
  if (plain) return Promise.resolve(contentOf(plain, true));
  const stats = known ?? controllerStats(file);
  if (!stats.isFile()) throw new TaskFailure(`${file} is not a regular file`);
  const version = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  let entry = hashed.get(file);
  if (entry?.version !== version) {
    entry = { version, content: hashFile(file, stats.size) };
    hashed.set(file, entry);
  }
  return entry.content;
}

export function controllerStats(file: string): Stats {
  try {
    return statSync(file);
  } catch (error) {
    throw unreadable(file, error);
  }
}

async function hashFile(file: string, size: number): Promise<Content> {
  try {
    if (size <= SMALL_FILE) return contentOf(readFileSync(file));
    if (size >= WORTH_THREADS) {
      const [sha256, sha1] = await Promise.all([hashOnThread('sha256', file, size), hashOnThread('sha1', file, size)]);
      return { size, sha256, sha1, from: { file } };
    }
    const [sha256, sha1] = [createHash('sha256'), createHash('sha1')];
    for await (const chunk of readChunks(file, size)) {
      sha256.update(chunk);
      sha1.update(chunk);
    }
    return { size, sha256: sha256.digest('hex'), sha1: sha1.digest('hex'), from: { file } };
  } catch (error) {
    throw unreadable(file, error);
  }
}

export function readChunks(file: string, size: number): AsyncIterable<Buffer> {
  return createReadStream(file, { end: size - 1, highWaterMark: 256 * 1024 });
}

function unreadable(file: string, error: unknown): TaskFailure {
  return new TaskFailure(`could not read ${file} on the controller: ${(error as Error).message}`);
}
