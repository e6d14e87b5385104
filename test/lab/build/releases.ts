import { chmodSync, copyFileSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { installed, run } from '../process.js';
import { cached, sha256 } from './cache.js';

export const VERSIONS = {
  kubernetes: '1.34.3',
  olderKubernetes: '1.33.4',
  // These four are Debian 12's.
  containerd: '1.6.20',
  runc: '1.1.5',
  cniPlugins: '1.1.1',
  etcd: '3.4.23',
  olderEtcd: '3.4.16',
  coredns: '1.8.4',
  helm: '4.2.0',
};

export const NODE_PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'];
export const IMAGE_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kube-proxy'];

async function fromCondaForge(folder: string, packages: string[], programs: string[]): Promise<void> {
  const prefix = join(folder, 'prefix');
  await run(['micromamba', 'create', '-q', '-y', '-p', prefix, '-c', 'conda-forge', ...packages]);
  for (const program of programs) copyFileSync(join(prefix, 'bin', program), join(folder, program));
  rmSync(prefix, { recursive: true });
}

/** Downloads a file, and checks it against a list of checksums, or a lone one. */
async function download(folder: string, url: string, checksumsUrl: string): Promise<string> {
  const file = join(folder, basename(url));
  await run(['curl', '-fsSL', '--retry', '3', '-o', file, url]);
  const lines = (await run(['curl', '-fsSL', '--retry', '3', checksumsUrl])).split('\n');
  const line = lines.length === 1 ? lines[0] : lines.find((text) => text.endsWith(basename(url)));
  if (!line?.startsWith(sha256(readFileSync(file)))) throw new Error(`${url} does not match ${checksumsUrl}`);
  return file;
}

/** A folder with the programs of one Kubernetes release. */
export function kubernetes(version: string): Promise<string> {
  const programs = [...NODE_PROGRAMS, ...IMAGE_PROGRAMS];
  return cached(`kubernetes-${version}`, programs, async (folder) => {
    if (await installed('micromamba')) {
      return fromCondaForge(folder, [`kubernetes-server=${version}`, `kubernetes-client=${version}`], programs);
    }
    for (const program of programs) {
      const url = `https://dl.k8s.io/release/v${version}/bin/linux/amd64/${program}`;
      chmodSync(await download(folder, url, `${url}.sha256`), 0o755);
    }
  });
}

/** A folder with etcd and etcdctl, older than Debian's. */
export function olderEtcd(): Promise<string> {
  const version = VERSIONS.olderEtcd;
  const programs = ['etcd', 'etcdctl'];
  return cached(`etcd-${version}`, programs, async (folder) => {
    if (await installed('micromamba')) return fromCondaForge(folder, [`etcd=${version}`], programs);
    const release = `https://github.com/etcd-io/etcd/releases/download/v${version}`;
    const archive = await download(folder, `${release}/etcd-v${version}-linux-amd64.tar.gz`, `${release}/SHA256SUMS`);
    const unpacked = join(folder, 'unpacked');
    mkdirSync(unpacked);
    await run(['tar', '-xzf', archive, '-C', unpacked, '--strip-components=1', '--no-same-owner']);
    for (const program of programs) renameSync(join(unpacked, program), join(folder, program));
    for (const leftover of [unpacked, archive]) rmSync(leftover, { recursive: true });
  });
}

/** A folder with the program coredns. */
export function coredns(): Promise<string> {
  const version = VERSIONS.coredns;
  return cached(`coredns-${version}`, version, async (folder) => {
    if (await installed('micromamba')) return fromCondaForge(folder, [`coredns=${version}`], ['coredns']);
    const url = `https://github.com/coredns/coredns/releases/download/v${version}/coredns_${version}_linux_amd64.tgz`;
    const archive = await download(folder, url, `${url}.sha256`);
    await run(['tar', '-xzf', archive, '-C', folder, '--no-same-owner']);
    rmSync(archive);
  });
}

/** A folder with the program helm. */
export function helm(): Promise<string> {
  const version = VERSIONS.helm;
  return cached(`helm-${version}`, version, async (folder) => {
    if (await installed('micromamba')) return fromCondaForge(folder, [`kubernetes-helm=${version}`], ['helm']);
    const url = `https://get.helm.sh/helm-v${version}-linux-amd64.tar.gz`;
    const archive = await download(folder, url, `${url}.sha256sum`);
    await run(['tar', '-xzf', archive, '-C', folder, '--no-same-owner', '--strip-components=1']);
    rmSync(archive);
  });
}
