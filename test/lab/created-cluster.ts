import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calmScheduler, emulatedControlPlane } from './emulation.js';
import { addressOf } from './guest.js';
import { type GuestName, Lab, type Snapshot, VERSIONS, waitFor } from './lab.js';
import { checkout } from './tsplay.js';

export const createdClusterVars = {
  ...emulatedControlPlane,
  kubernetes_version: VERSIONS.olderKubernetes,
  control_plane_endpoint: `${addressOf('node1')}:6443`,
  pod_subnet: '10.200.0.0/16',
  audit_policy: { rules: [{ level: 'Metadata', resources: [{ group: '', resources: ['secrets'] }] }] },
};

const KUBEADM = ['src/cluster/plan/kubeadm.ts', 'roles/kubernetes/tasks/kubeadm/init.yaml'];

/** node1 after create-cluster, with a real `kubeadm init` and the whole control plane inside the guest. */
const createdCluster: Snapshot = {
  name: 'created-cluster',
  guests: ['node1'],
  recipe: [createdClusterVars, KUBEADM.map((file) => readFileSync(join(checkout, file), 'utf8'))],
  async prepare(lab) {
    await calmScheduler(lab.guest('node1'));
    lab.inventory({ groups: { kube_control_plane: ['node1'] }, vars: createdClusterVars });
    await lab.apply(['playbooks/create-cluster.yaml']);
  },
};

export async function startCreatedCluster(guests: GuestName[]): Promise<Lab> {
  const lab = await Lab.start({ snapshot: createdCluster, guests });
  // Its tokens last an hour, and it does not notice that the clock has jumped past that. The kubelet starts it again.
  const node = lab.guest('node1');
  const old = await node.sh('pidof kube-controller-manager; pkill -f ^kube-controller-manager');
  await waitFor('the controller manager', async () => (await node.sh('pidof kube-controller-manager')) !== old);
  return lab;
}
