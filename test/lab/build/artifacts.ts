import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { cached, sha256 } from './cache.js';
import { debian } from './debian.js';
import { kubernetes, NODE_PROGRAMS, olderEtcd, VERSIONS } from './releases.js';
import { type Entries, tar } from './tar.js';

const CNI_PLUGINS = ['bridge', 'host-local', 'loopback', 'portmap'];

/** Archives by their path in an `artifact_dir`. */
type Archives = Record<string, Entries>;

const named = (prefix: string, from: string, names: string[]): Entries =>
  Object.fromEntries(names.map((name) => [prefix + name, join(from, name)]));

export function containerdArchive(version: string, from: string, arch = 'amd64'): Archives {
  const programs = named('bin/', from, ['containerd', 'containerd-shim-runc-v2', 'ctr']);
  return { [`containerd/${version}/${arch}/containerd-${version}-linux-${arch}.tar.gz`]: programs };
}

export function etcdArchive(version: string, from: string, arch = 'amd64'): Archives {
  const name = `etcd-v${version}-linux-${arch}`;
  const programs = ['etcd', 'etcdctl', 'etcdutl'].filter((program) => existsSync(join(from, program)));
  return { [`etcd/${version}/${arch}/${name}.tar.gz`]: named(`${name}/`, from, programs) };
}

export function writeArtifact(file: string, data: Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, data, { mode: 0o755 });
  writeFileSync(`${file}.sha256`, `${sha256(data)}  ${basename(file)}\n`);
}

export async function writeArchives(folder: string, archives: Archives): Promise<void> {
  for (const [path, entries] of Object.entries(archives)) {
    writeArtifact(join(folder, path), gzipSync(await tar(entries), { level: 1 }));
  }
}

/** A folder for `artifact_dir`: real programs, packed in the shape of their makers' releases. */
export async function artifacts(): Promise<string> {
  const sources = await Promise.all([
    debian(),
    kubernetes(VERSIONS.kubernetes),
    kubernetes(VERSIONS.olderKubernetes),
    olderEtcd(),
  ]);
  const [base, current, older, etcd] = sources;
  const programs = join(base, 'files/usr/bin');
  const { containerd, runc, cniPlugins } = VERSIONS;
  const files = {
    ...named(`kubernetes/${VERSIONS.kubernetes}/amd64/`, current, NODE_PROGRAMS),
    ...named(`kubernetes/${VERSIONS.olderKubernetes}/amd64/`, older, NODE_PROGRAMS),
    [`runc/${runc}/amd64/runc.amd64`]: join(base, 'files/usr/sbin/runc'),
  };
  const archives = {
    ...containerdArchive(containerd, programs),
    [`cni-plugins/${cniPlugins}/amd64/cni-plugins-linux-amd64-v${cniPlugins}.tgz`]: named(
      '',
      join(base, 'files/usr/lib/cni'),
      CNI_PLUGINS,
    ),
    ...etcdArchive(VERSIONS.etcd, programs),
    ...etcdArchive(VERSIONS.olderEtcd, etcd),
  };

  return cached('artifacts', [files, archives], async (folder) => {
    for (const [path, source] of Object.entries(files))
      writeArtifact(join(folder, path), readFileSync(source as string));
    await writeArchives(folder, archives);
  });
}
