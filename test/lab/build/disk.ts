import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { run } from '../process.js';
import { cached } from './cache.js';
import { debian } from './debian.js';

export const guestFile = (name: string): string => fileURLToPath(new URL(`../guest/${name}`, import.meta.url));

/** A folder with what a blank guest boots from: kernel, initrd, disk.raw, id_ed25519 and host_key.pub. */
export async function disk(): Promise<string> {
  const base = await debian();
  const [script, init] = [guestFile('make-disk.sh'), guestFile('init.sh')];
  return cached('disk', [base, readFileSync(script, 'utf8'), readFileSync(init, 'utf8')], async (folder) => {
    await run(['fakeroot', 'sh', script, base, init], { cwd: folder });
  });
}
