import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Guest } from '../guest.js';
import { run } from '../process.js';
import { cached } from './cache.js';
import { debian } from './debian.js';

/** A folder with the named Debian packages and all that they need beyond what a blank guest has. */
export async function packages(names: string[]): Promise<string> {
  const base = await debian();
  return cached('packages', [base, names], async (folder) => {
    const root = join(folder, 'root');
    for (const path of ['var/lib/apt/lists/partial', 'var/cache/apt']) mkdirSync(join(root, path), { recursive: true });
    await run(['tar', '-xf', join(base, 'root.tar'), '-C', root, './etc/apt', './var/lib/dpkg/status']);
    const options = [
      `Dir=${root}`,
      `Dir::State::status=${root}/var/lib/dpkg/status`,
      `Dir::Cache::archives=${folder}`,
      'Acquire::Check-Valid-Until=false',
      'APT::Sandbox::User=root',
      'Debug::NoLocking=true',
    ];
    const apt = ['apt-get', '-qy', ...options.map((option) => `-o${option}`)];
    await run([...apt, 'update']);
    await run([...apt, 'install', '--download-only', '--no-install-recommends', ...names]);
    for (const name of ['root', 'partial']) rmSync(join(folder, name), { recursive: true, force: true });
  });
}

/** The same packages' files as one tar archive, which a guest unpacks many times faster than dpkg installs them. */
export async function unpackedPackages(names: string[]): Promise<string> {
  const debs = await packages(names);
  const unread = ['doc', 'man', 'locale', 'zoneinfo'].map((name) => `--exclude=./usr/share/${name}`);
  const folder = await cached('unpacked', [debs, unread], async (draft) => {
    const tree = join(draft, 'tree');
    for (const deb of readdirSync(debs).filter((name) => name.endsWith('.deb'))) {
      await run(['dpkg-deb', '-x', join(debs, deb), tree]);
    }
    await run(['tar', '-cf', 'files.tar', '--owner=0', '--group=0', ...unread, '-C', tree, '.'], {
      cwd: draft,
    });
    rmSync(tree, { recursive: true });
  });
  return join(folder, 'files.tar');
}

/** Adds packages and what they need to the guest's own apt repository. */
export async function offer(guest: Guest, names: string[]): Promise<void> {
  const debs = await packages(names);
  const folder = await cached('offered', [debs], async (draft) => {
    const script = `for deb in "$0"/*.deb; do
      name=$(dpkg-deb -f "$deb" Package).deb; cp "$deb" "$name"; dpkg-deb -f "$name"
      printf 'Filename: ./%s\\nSize: %s\\nSHA256: %s\\n\\n' "$name" "$(stat -c %s "$name")" "$(sha256sum <"$name" | cut -c-64)"
    done >more; tar -cf offer.tar more *.deb; rm more *.deb`;
    await run(['sh', '-ec', script, debs], { cwd: draft });
  });
  await guest.sh('cd /srv/apt; tar -xf -; cat more >>Packages', readFileSync(join(folder, 'offer.tar')));
}
