import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { artifacts } from './build/artifacts.js';
import { sha256 } from './build/cache.js';
import { guestFile } from './build/disk.js';
import { existingCluster, serveArtifacts } from './cluster.js';
import { type Lab, REGISTRIES, type Snapshot, VERSIONS } from './lab.js';

export type Embedded = 'k3s' | 'k8e';

export const CONFIG_DIRS = { k3s: '/etc/rancher/k3s', k8e: '/etc/k8e' };

// The stand-in is a script, so its "ready" comes from a child process.
const DROP_IN = '[Service]\nNotifyAccess=all\n';

/** Blank guests that hold what the stand-in for k3s and k8e needs, and an API server with no nodes. */
export const standInHosts: Snapshot = {
  name: 'stand-in',
  guests: ['node1', 'node2', 'node3'],
  from: existingCluster,
  recipe: DROP_IN,
  async prepare(lab) {
    await lab.addBlank('node1');
    await lab.kubectl(['--namespace=kube-system', 'delete', 'daemonset/lab-network', 'node/node1']);
    await lab.kubectl(['--namespace=kube-system', 'delete', 'configmap', 'kubeadm-config', 'kubelet-config']);
    await lab.kubectl(['--namespace=kube-system', 'delete', 'pods', '--all', '--force']);
    const read = (name: string): string => readFileSync(join(lab.controlPlane.folder, name), 'utf8');
    const admin = read('admin.conf').replace(/server: .*/, 'server: https://127.0.0.1:6443');
    const { user } = parse(admin).users[0];
    const pem = [user['client-certificate-data'], user['client-key-data']].map(atob).join('');
    const kubectl = `http://${REGISTRIES.third}/kubernetes/${VERSIONS.kubernetes}/amd64/kubectl`;
    const files = serveArtifacts(lab, await artifacts());
    const equip = lab.guests.map(async (guest) => {
      await guest.write('/opt/stand-in/admin.conf', admin);
      await guest.write('/opt/stand-in/admin.pem', pem);
      await guest.write('/opt/stand-in/ca.crt', read('pki/ca.crt'));
      await guest.write('/etc/systemd/system/service.d/stand-in.conf', DROP_IN);
      await guest.sh(`curl -fsS ${kubectl} >/opt/stand-in/kubectl; chmod +x /opt/stand-in/kubectl`);
    });
    await Promise.all(equip).finally(() => files.close());
  },
};

/** As their tags are: k8e's have a date. */
export function releaseOf(distribution: Embedded, version: string): string {
  return distribution === 'k3s' ? `${version}+k3s1` : `${version}-20260811+k8e1`;
}

/** Fills an `artifact_dir` with the stand-in in both versions, and returns the variables that select it. */
export function standInVars(lab: Lab, distribution: Embedded): Record<string, unknown> {
  for (const version of [VERSIONS.kubernetes, VERSIONS.olderKubernetes]) {
    const release = releaseOf(distribution, version);
    const script = readFileSync(guestFile('k3s-stand-in.sh'), 'utf8').replace('@VERSION@', release);
    lab.file(`artifacts/${distribution}/${release}/amd64/${distribution}`, script);
    lab.file(`artifacts/${distribution}/${release}/amd64/${distribution}.sha256`, sha256(script));
  }
  return { kubernetes_distribution: distribution, artifact_dir: join(lab.folder, 'artifacts') };
}
