import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { crypto } from '../document/packages.js';

export const sha256 = (bytes: string | Buffer): string => crypto().createHash('sha256').update(bytes).digest('hex');

export async function sha256Of(path: string): Promise<string> {
  const hash = crypto().createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}
