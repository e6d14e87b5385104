import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { cached, sha256 } from './cache.js';
import { debian } from './debian.js';
import { kubernetes, NODE_PROGRAMS, olderEtcd, VERSIONS } from './releases.js';
import { type Entries, tar } from './tar.js';

const CNI_PLUGINS = ['bridge', 'host-local', 'loopback', 'portmap'];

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
  const named = (prefix: string, from: string, names: string[]): Entries =>
    Object.fromEntries(names.map((name) => [prefix + name, join(from, name)]));
  const etcdRelease = (version: string, from: string): Record<string, Entries> => {
    const name = `etcd-v${version}-linux-amd64`;
    return { [`etcd/${version}/amd64/${name}.tar.gz`]: named(`${name}/`, from, ['etcd', 'etcdctl']) };
  };
  const { containerd, runc, cniPlugins } = VERSIONS;
  const files = {
    ...named(`kubernetes/${VERSIONS.kubernetes}/amd64/`, current, NODE_PROGRAMS),
    ...named(`kubernetes/${VERSIONS.olderKubernetes}/amd64/`, older, NODE_PROGRAMS),
    [`runc/${runc}/amd64/runc.amd64`]: join(base, 'files/usr/sbin/runc'),
  };
  const archives = {
    [`containerd/${containerd}/amd64/containerd-${containerd}-linux-amd64.tar.gz`]: named('bin/', programs, [
      'containerd',
      'containerd-shim-runc-v2',
      'ctr',
    ]),
    [`cni-plugins/${cniPlugins}/amd64/cni-plugins-linux-amd64-v${cniPlugins}.tgz`]: named(
      '',
      join(base, 'files/usr/lib/cni'),
      CNI_PLUGINS,
    ),
    ...etcdRelease(VERSIONS.etcd, programs),
    ...etcdRelease(VERSIONS.olderEtcd, etcd),
  };

  return cached('artifacts', [files, archives], async (folder) => {
    const write = (path: string, data: Buffer): void => {
      const file = join(folder, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, data, { mode: 0o755 });
      writeFileSync(`${file}.sha256`, `${sha256(data)}  ${basename(file)}\n`);
    };
    for (const [path, source] of Object.entries(files)) write(path, readFileSync(source as string));
    for (const [path, entries] of Object.entries(archives)) write(path, gzipSync(await tar(entries), { level: 1 }));
  });
}
