import { existsSync } from 'node:fs';
import { installed, run, timed } from '../process.js';

export const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

const isRoot = process.getuid?.() === 0;

const PACKAGE_OF: Record<string, string> = {
  'qemu-system-x86_64': 'qemu-system-x86',
  'qemu-img': 'qemu-utils',
  mmdebstrap: 'mmdebstrap',
  'mkfs.ext4': 'e2fsprogs',
  fakeroot: 'fakeroot',
  openssl: 'openssl',
  curl: 'curl',
  depmod: 'kmod',
  xz: 'xz-utils',
  'ssh-keygen': 'openssh-client',
  // mmdebstrap needs it to work without root.
  ...(isRoot ? {} : { newuidmap: 'uidmap' }),
};

/** Installs the programs that the lab runs on this machine, if any is missing. */
export async function installTools(more: Record<string, string> = {}): Promise<void> {
  if (process.platform !== 'linux' || process.arch !== 'x64') throw new Error('The lab needs Linux on x86-64.');
  const missing = existsSync(DEBIAN_KEYRING) ? [] : ['debian-archive-keyring'];
  for (const [program, name] of Object.entries({ ...PACKAGE_OF, ...more }))
    if (!(await installed(program))) missing.push(name);
  if (missing.length === 0) return;

  const advice = `The lab needs these Debian packages: ${missing.join(' ')}`;
  if (!(await installed('apt-get'))) throw new Error(advice);
  const apt = [...(isRoot ? [] : ['sudo']), 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-q'];
  await timed(`install ${missing.join(' ')}`, async () => {
    // One dead source fails the update, though the others were read. The install says if that mattered.
    await run([...apt, 'update']).catch(() => {});
    await run([...apt, 'install', '-y', '--no-install-recommends', ...missing]).catch((error: Error) => {
      throw new Error(`${advice}\n${error.message}`);
    });
  });
}
