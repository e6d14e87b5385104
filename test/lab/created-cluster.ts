import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { emulatedControlPlane } from './emulation.js';
import { prepareBlank, restartControllers, VIP } from './endpoint.js';
import { addressOf } from './guest.js';
import { type GuestName, Lab, type Snapshot, VERSIONS } from './lab.js';
import { checkout } from './tsplay.js';

export const createdClusterVars = {
  ...emulatedControlPlane,
  kubernetes_version: VERSIONS.olderKubernetes,
  control_plane_endpoint: `${addressOf('node1')}:6443`,
  pod_subnet: '10.200.0.0/16',
  audit_policy: { rules: [{ level: 'Metadata', resources: [{ group: '', resources: ['secrets'] }] }] },
};

/** The same with no endpoint of the operator's, so with tsplay's own, and with a virtual address. */
export const ownEndpointVars = { ...createdClusterVars, control_plane_endpoint: undefined, control_plane_vip: VIP };

const KUBEADM = ['src/cluster/plan/kubeadm.ts', 'roles/kubernetes/tasks/kubeadm/init.yaml'];

/** node1 after create-cluster, with a real `kubeadm init` and the whole control plane inside the guest. */
const createdCluster = (vars: object): Snapshot => ({
  name: 'created-cluster',
  guests: ['node1'],
  recipe: [vars, KUBEADM.map((file) => readFileSync(join(checkout, file), 'utf8'))],
  async prepare(lab) {
    await prepareBlank(lab.guest('node1'));
    lab.inventory({ groups: { kube_control_plane: ['node1'] }, vars });
    await lab.apply(['playbooks/create-cluster.yaml']);
  },
});

export async function startCreatedCluster(guests: GuestName[], vars: object = createdClusterVars): Promise<Lab> {
  const lab = await Lab.start({ snapshot: createdCluster(vars), guests });
  await restartControllers([lab.guest('node1')]);
  return lab;
}
