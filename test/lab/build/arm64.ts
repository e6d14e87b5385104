// Debian 13 for arm64, and its builds of the programs that the roles install.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '../process.js';
import { containerdArchive, etcdArchive, writeArchives, writeArtifact } from './artifacts.js';
import { cached } from './cache.js';
import { aptOfSuite } from './debian.js';
import { BASE } from './systems.js';

const INSTALLED = `?essential apt mawk ${BASE}`;
const UNPACKED = 'busybox-static containerd runc etcd-server etcd-client';
const SCRIPT = fileURLToPath(new URL('../guest/unpack-root.sh', import.meta.url));

/** A folder like that of `debian`. */
export function debianArm64(): Promise<string> {
  return cached('debian-arm64', [INSTALLED, UNPACKED, readFileSync(SCRIPT, 'utf8')], async (folder) => {
    const [work, unpacked, installable] = ['work', 'debs/unpacked', 'debs/installable'].map((name) =>
      join(folder, name),
    );
    for (const path of [join(work, 'archives/partial'), unpacked, installable]) mkdirSync(path, { recursive: true });
    writeFileSync(join(work, 'status'), '');
    const foreign = ['APT::Architecture=arm64', 'APT::Architectures=arm64', `Dir::State::status=${work}/status`];
    const apt = await aptOfSuite(work, 'trixie', [...foreign, 'Debug::NoLocking=true', 'APT::Sandbox::User=root']);
    await run([...apt, 'install', '-qy', '--download-only', '--no-install-recommends', ...INSTALLED.split(' ')]);
    await run(['fakeroot', 'sh', SCRIPT, join(work, 'archives')], { cwd: folder });

    const asked = await run([...apt, 'install', '--simulate', '--no-install-recommends', 'linux-image-cloud-arm64']);
    const kernel = /^Inst (linux-image-\d\S+)/m.exec(asked)?.[1] ?? 'a-kernel';
    await run([...apt, 'download', kernel, ...UNPACKED.split(' ')], { cwd: unpacked });
    await run([...apt, 'download', 'hello'], { cwd: installable });
    for (const deb of readdirSync(unpacked)) await run(['dpkg-deb', '-x', join(unpacked, deb), join(folder, 'files')]);
    rmSync(work, { recursive: true });
  });
}

/** Writes containerd, runc and etcd into an `artifact_dir`, and returns the variables that select them. */
export async function writeArm64Artifacts(folder: string) {
  const base = await debianArm64();
  const debs = readdirSync(join(base, 'debs/unpacked'));
  const [containerd = '', runc = '', etcd = ''] = ['containerd_', 'runc_', 'etcd-server_'].map(
    (name) => /\d+\.\d+\.\d+/.exec(debs.find((deb) => deb.startsWith(name)) ?? '')?.[0],
  );
  const programs = join(base, 'files/usr/bin');
  await writeArchives(folder, {
    ...containerdArchive(containerd, programs, 'arm64'),
    ...etcdArchive(etcd, programs, 'arm64'),
  });
  writeArtifact(join(folder, `runc/${runc}/arm64/runc.arm64`), readFileSync(join(programs, 'runc')));
  return { artifact_dir: folder, containerd_version: containerd, runc_version: runc, etcd_version: etcd };
}
