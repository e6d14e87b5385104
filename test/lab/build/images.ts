import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from '../process.js';
import { cached, sha256 } from './cache.js';
import { debian } from './debian.js';
import { coredns, IMAGE_PROGRAMS, kubernetes, olderEtcd, VERSIONS } from './releases.js';
import { type Entries, tar } from './tar.js';

interface Image {
  name: string;
  tags: string[];
  files: Entries;
  command?: string[];
}

const OCI = 'application/vnd.oci.image';
const LIBRARIES = 'usr/lib/x86_64-linux-gnu';

/** Writes an image where the registry's filesystem driver looks for it. */
async function store(storage: string, { name, tags, files, command }: Image): Promise<void> {
  const write = (path: string, data: string | Buffer): void => {
    const file = join(storage, 'docker/registry/v2', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, data);
  };
  const blob = (mediaType: string, data: Buffer, links: string) => {
    const hex = sha256(data);
    write(`blobs/sha256/${hex.slice(0, 2)}/${hex}/data`, data);
    write(`repositories/${name}/${links}/sha256/${hex}/link`, `sha256:${hex}`);
    return { mediaType, digest: `sha256:${hex}`, size: data.length };
  };
  const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

  // Uncompressed: an emulated processor inflates more slowly than it downloads.
  const layer = blob(`${OCI}.layer.v1.tar`, await tar(files), '_layers');
  const settings = {
    architecture: 'amd64',
    os: 'linux',
    config: { Env: ['PATH=/usr/local/bin:/usr/sbin:/bin'], Entrypoint: command, Labels: { name } },
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  };
  const config = blob(`${OCI}.config.v1+json`, json(settings), '_layers');
  const mediaType = `${OCI}.manifest.v1+json`;
  const body = json({ schemaVersion: 2, mediaType, config, layers: [layer] });
  const { digest } = blob(mediaType, body, '_manifests/revisions');
  for (const tag of tags) write(`repositories/${name}/_manifests/tags/${tag}/current/link`, digest);
}

/** Files of the guests' Debian: the loader that every Kubernetes program needs, and iptables for kube-proxy. */
async function systemFiles(base: string): Promise<{ loader: Entries; iptables: Entries }> {
  const LOADER = `${LIBRARIES}/ld-linux-x86-64.so.2`;
  const libraries = ['libc.so.6', 'libm.so.6', 'libmnl.so.0', 'libnftnl.so.11', 'libxtables.so.12'];
  const files = ['usr/sbin/xtables-nft-multi', ...libraries.map((name) => `${LIBRARIES}/${name}`)];
  const members = [LOADER, `${LIBRARIES}/xtables`, ...files].map((path) => `./${path}*`);
  const root = await cached('system-files', [base, members], async (folder) => {
    await run(['tar', '-xf', join(base, 'root.tar'), '-C', folder, '--wildcards', ...members]);
  });
  const extensions = readdirSync(join(root, LIBRARIES, 'xtables')).map((name) => `${LIBRARIES}/xtables/${name}`);
  const iptables: Entries = Object.fromEntries([...files, ...extensions].map((path) => [path, join(root, path)]));
  for (const family of ['iptables', 'ip6tables']) {
    for (const suffix of ['', '-save', '-restore'])
      iptables[`usr/sbin/${family}${suffix}`] = { link: 'xtables-nft-multi' };
  }
  return { loader: { 'lib64/ld-linux-x86-64.so.2': join(root, LOADER) }, iptables };
}

/** A registry's storage folder, with images made of the real programs. */
export async function images(): Promise<string> {
  const [base, etcd, dns] = await Promise.all([debian(), olderEtcd(), coredns()]);
  const busybox: Entries = { 'bin/busybox': join(base, 'files/bin/busybox') };
  for (const name of 'sh sleep cat echo mkdir mv httpd wget ping ip hostname'.split(' ')) {
    busybox[`bin/${name}`] = { link: 'busybox' };
  }
  const idle = ['sh', '-c', 'trap exit TERM INT; sleep 2147483647 & wait'];
  const { loader, iptables } = await systemFiles(base);
  const list: Image[] = [
    { name: 'pause', tags: ['3.10', '3.10.1'], files: busybox, command: idle },
    { name: 'busybox', tags: ['1', '2', '3', 'latest'], files: busybox, command: idle },
    { name: 'etcd', tags: [`${VERSIONS.olderEtcd}-0`], files: { 'usr/local/bin/etcd': join(etcd, 'etcd') } },
    {
      name: 'coredns',
      tags: [`v${VERSIONS.coredns}`],
      files: { coredns: join(dns, 'coredns'), ...loader },
      command: ['/coredns'],
    },
  ];
  for (const version of [VERSIONS.kubernetes, VERSIONS.olderKubernetes]) {
    for (const name of IMAGE_PROGRAMS) {
      const files = { [`usr/local/bin/${name}`]: join(await kubernetes(version), name) };
      const extra = name === 'kube-proxy' ? iptables : {};
      list.push({ name, tags: [`v${version}`], files: { ...files, ...loader, ...extra } });
    }
  }
  return cached('images', list, async (folder) => {
    for (const image of list) await store(folder, image);
  });
}
