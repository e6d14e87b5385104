import type { Server } from 'node:http';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sha256 } from '../build/cache.js';
import { serveArtifacts } from '../cluster.js';
import { type Guest, Lab, REGISTRIES } from '../lab.js';
import { run } from '../process.js';

// A guest is the controller here, and a mirror with the makers' paths holds small files that name themselves.

const MIRROR = `http://${REGISTRIES.third}`;
let lab: Lab;
let controller: Guest;
let server: Server;

function publish(path: string, checksums: string, { alone = false } = {}): void {
  lab.file(`mirror/${path}`, path);
  const line = `${sha256(path)}  ${path.split('/').pop()}\n`;
  lab.file(`mirror/${checksums}`, alone ? sha256(path) : `${sha256('other')}  other\n${line}`);
}

function fetchArtifacts(vars: Record<string, string>) {
  const extra = JSON.stringify({ kubernetes_download_url: MIRROR, github_url: MIRROR, ...vars });
  return controller.attempt(`./node tsplay/dist/cli.js run playbooks/fetch-artifacts.yaml -e '${extra}' 2>&1`);
}

beforeAll(async () => {
  lab = await Lab.start({ guests: ['node1'] });
  controller = lab.guest('node1');
  await lab.command();
  const tar = ['tar', '-cf', lab.file('mirror/controller.tar', ''), '--transform=s,^node.*,node,'];
  await run([
    ...tar,
    '-C',
    lab.folder,
    'tsplay',
    '-C',
    dirname(process.execPath),
    process.execPath.replace(/.*\//, ''),
  ]);
  server = serveArtifacts(lab, join(lab.folder, 'mirror'));
  await controller.sh(`curl -fsS ${MIRROR}/controller.tar | tar -x`);

  for (const arch of ['amd64', 'arm64']) {
    for (const program of ['kubeadm', 'kubelet', 'kubectl']) {
      const path = `release/v1.34.3/bin/linux/${arch}/${program}`;
      publish(path, `${path}.sha256`, { alone: true });
    }
    const containerd = `containerd/containerd/releases/download/v1.7.1/containerd-1.7.1-linux-${arch}.tar.gz`;
    publish(containerd, `${containerd}.sha256sum`);
    const plugins = `containernetworking/plugins/releases/download/v1.5.0/cni-plugins-linux-${arch}-v1.5.0.tgz`;
    publish(plugins, `${plugins}.sha256`);
    const k3s = 'k3s-io/k3s/releases/download/v1.34.3+k3s1';
    publish(`${k3s}/k3s${arch === 'arm64' ? '-arm64' : ''}`, `${k3s}/sha256sum-${arch}.txt`);
  }
  for (const [folder, list, name] of [
    ['opencontainers/runc/releases/download/v1.2.0', 'runc.sha256sum', 'runc.ARCH'],
    ['etcd-io/etcd/releases/download/v3.5.1', 'SHA256SUMS', 'etcd-v3.5.1-linux-ARCH.tar.gz'],
  ] as const) {
    const files = ['amd64', 'arm64'].map((arch) => name.replace('ARCH', arch));
    for (const file of files) lab.file(`mirror/${folder}/${file}`, file);
    lab.file(`mirror/${folder}/${list}`, files.map((file) => `${sha256(file)}  ${file}\n`).join(''));
  }
});
afterAll(async () => {
  server?.close();
  await lab?.stop();
});

test('one command fills the folder for both architectures, with a checksum beside each file', async () => {
  const { code, stdout } = await fetchArtifacts({
    artifact_dir: 'site',
    architectures: 'amd64,arm64',
    kubernetes_version: 'v1.34.3',
    containerd_version: '1.7.1',
    runc_version: '1.2.0',
    cni_plugins_version: '1.5.0',
    etcd_version: '3.5.1',
  });
  expect(code, stdout).toBe(0);
  const checked = await controller.sh('find site -name "*.sha256" -execdir sha256sum -c {} ";"');
  expect(checked.match(/: OK/g)).toHaveLength(14);
  expect(await controller.sh('cat site/kubernetes/1.34.3/arm64/kubelet')).toBe(
    'release/v1.34.3/bin/linux/arm64/kubelet',
  );
});

test('a download that does not match its checksum is not kept', async () => {
  lab.file('mirror/k3s-io/k3s/releases/download/v1.34.3+k3s1/k3s-arm64', 'cut short');
  const vars = { artifact_dir: 'k3s', kubernetes_distribution: 'k3s', kubernetes_version: '1.34.3' };
  const { code, stdout } = await fetchArtifacts({ ...vars, architectures: 'amd64,arm64' });
  expect(code).toBe(2);
  expect(stdout).toMatch(/checksum/i);
  expect(await controller.sh('find k3s -type f | sort')).toBe(
    'k3s/k3s/1.34.3+k3s1/amd64/k3s\nk3s/k3s/1.34.3+k3s1/amd64/k3s.sha256',
  );
});
