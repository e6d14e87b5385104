// Programs from the Debian releases after the guests' one. They need no newer C library, so they run on the guests too.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../process.js';
import { containerdArchive, etcdArchive, writeArchives } from './artifacts.js';
import { cached } from './cache.js';
import { unpackFromSuite } from './debian.js';

const PROGRAMS = {
  containerd: { packages: ['containerd'], archive: containerdArchive },
  etcd: { packages: ['etcd-server', 'etcd-client'], archive: etcdArchive },
};

export interface Release {
  version: string;
  /** An `artifact_dir` with this release alone. */
  folder: string;
}

export async function newerRelease(program: keyof typeof PROGRAMS, suite: 'trixie' | 'forky'): Promise<Release> {
  const { packages, archive } = PROGRAMS[program];
  const folder = await cached(`${program}-${suite}`, packages, async (folder) => {
    const work = join(folder, 'work');
    const version = await unpackFromSuite(work, suite, packages);
    await writeArchives(folder, archive(version, join(work, 'usr/bin')));
    rmSync(work, { recursive: true });
  });
  const [version = ''] = readdirSync(join(folder, program));
  return { version, folder };
}

/** The variables that select etcd 3.5. */
export async function nextMinorRelease(): Promise<{ artifact_dir: string; etcd_version: string }> {
  const { folder, version } = await newerRelease('etcd', 'trixie');
  return { artifact_dir: folder, etcd_version: version };
}

/** Fills `target` with links to all that is in these artifact folders. */
export async function linkArtifacts(target: string, folders: string[]): Promise<string> {
  mkdirSync(target);
  for (const folder of folders) await run(['cp', '--recursive', '--symbolic-link', `${folder}/.`, target]);
  return target;
}
