import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, run } from '../process.js';
import { cached } from './cache.js';
import { type Recipe, SYSTEMS } from './systems.js';
import { DEBIAN_KEYRING } from './tools.js';

/** The Debian mirror that this machine uses; without one, mmdebstrap has a default. */
export async function mirror(): Promise<string[]> {
  const { stdout } = await attempt(['apt-get', 'indextargets', '--format', '$(REPO_URI)', 'Label: Debian']);
  return stdout.split('\n').filter(Boolean).slice(0, 1);
}

/**
 * A folder with `root.tar` (a minimal Debian), `files/` (the kernel and other packages, unpacked) and
 * `debs/installable/` (the guests' own apt repository).
 */
export function debian(system: keyof typeof SYSTEMS = 'debian12'): Promise<string> {
  const recipe: Recipe = SYSTEMS[system];
  return cached('debian', recipe, async (folder) => {
    const download = [
      'mkdir -p /debs/unpacked /debs/installable',
      'cd /debs/unpacked',
      `apt-get download ${recipe.unpacked} $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/.*Depends: //p")`,
      'cd /debs/installable',
      `apt-get download ${recipe.installable}`,
      ...(recipe.afterwards ?? []),
    ].join(' && ');
    mkdirSync(join(folder, 'debs'));
    await run(
      [
        'mmdebstrap',
        '--variant=apt',
        `--keyring=${DEBIAN_KEYRING}`,
        `--include=${recipe.installed}`,
        '--dpkgopt=force-unsafe-io',
        '--dpkgopt=path-exclude=/usr/share/locale/*',
        '--aptopt=Acquire::Check-Valid-Until "false"',
        `--customize-hook=chroot "$1" sh -c '${download}'`,
        '--customize-hook=sync-out /debs debs',
        '--customize-hook=rm -r "$1/debs"',
        '--customize-hook=chroot "$1" useradd --create-home --shell /bin/bash --password "*" lab',
        recipe.suite,
        'root.tar',
        ...(await mirror()),
      ],
      { cwd: folder },
    );
    mkdirSync(join(folder, 'files'));
    const unpacked = join(folder, 'debs/unpacked');
    await Promise.all(
      readdirSync(unpacked).map((deb) => run(['dpkg-deb', '-x', join(unpacked, deb), join(folder, 'files')])),
    );
  });
}

/** The command of an apt that knows only one Debian release, and keeps its files in `folder`. */
export async function aptOfSuite(folder: string, suite: string, options: string[] = []): Promise<string[]> {
  for (const name of ['lists/partial', 'parts']) mkdirSync(join(folder, name), { recursive: true });
  const [url] = await mirror();
  if (!url) throw new Error(`apt names no Debian mirror to take ${suite} from`);
  writeFileSync(join(folder, 'sources.list'), `deb [signed-by=${DEBIAN_KEYRING}] ${url} ${suite} main\n`);
  const places = {
    'Etc::sourcelist': 'sources.list',
    'Etc::sourceparts': 'parts',
    'State::lists': 'lists',
    Cache: '.',
  };
  const folders = Object.entries(places).map(([name, path]) => `Dir::${name}=${join(folder, path)}`);
  const apt = ['apt-get', ...[...folders, ...options].map((option) => `-o${option}`)];
  await run([...apt, 'update']);
  return apt;
}

/** Unpacks packages of another Debian release into `folder`, and returns their makers' version. */
export async function unpackFromSuite(folder: string, suite: string, packages: string[]): Promise<string> {
  const apt = await aptOfSuite(folder, suite);
  await run([...apt, 'download', ...packages], { cwd: folder });
  const debs = readdirSync(folder).filter((name) => name.endsWith('.deb'));
  for (const deb of debs) await run(['dpkg-deb', '-x', deb, '.'], { cwd: folder });
  return /\d+\.\d+\.\d+/.exec(debs.join())?.[0] ?? '';
}
