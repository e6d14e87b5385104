import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '../process.js';
import { debianArm64 } from './arm64.js';
import { cached } from './cache.js';
import { debian } from './debian.js';
import type { System } from './systems.js';

export const guestFile = (name: string): string => fileURLToPath(new URL(`../guest/${name}`, import.meta.url));

/** A folder with the key pairs that all guests share: id_ed25519, which logs in, and host_key. */
export function keys(): Promise<string> {
  return cached('keys', 'ed25519', async (folder) => {
    for (const name of ['id_ed25519', 'host_key'])
      await run(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', name], { cwd: folder });
  });
}

/** A folder with what a blank guest boots from: kernel, initrd and disk.raw. */
export async function disk(system?: System): Promise<string> {
  const [base, ssh] = await Promise.all([system === 'debian13-arm64' ? debianArm64() : debian(system), keys()]);
  const busybox = join(await debian(), 'files/bin/busybox');
  const [script, init] = [guestFile('make-disk.sh'), guestFile('init.sh')];
  return cached('disk', [base, ssh, readFileSync(script, 'utf8'), readFileSync(init, 'utf8')], async (folder) => {
    await run(['fakeroot', 'sh', script, base, init, ssh, busybox], { cwd: folder });
  });
}
