// A cluster with no endpoint of the operator's: first one control-plane host and a worker, then three.
import { offer } from './build/packages.js';
import { calmScheduler, emulatedControlPlane } from './emulation.js';
import { type Guest, type GuestName, type Lab, type Snapshot, waitFor } from './lab.js';

export const VIP = '10.77.0.100';
export const PLANES: GuestName[] = ['node1', 'node2', 'node3'];

const configuration = emulatedControlPlane.kubeadm_cluster_configuration;
const { controllerManager } = configuration;

export const endpointVars = {
  ...emulatedControlPlane,
  control_plane_vip: VIP,
  apply_timeout: 600,
  kubeadm_cluster_configuration: {
    ...configuration,
    controllerManager: {
      ...controllerManager,
      // A dead node must be seen as one.
      extraArgs: controllerManager.extraArgs.map((flag) =>
        flag.name === 'node-monitor-grace-period' ? { ...flag, value: '100s' } : flag,
      ),
    },
  },
};

export async function prepareBlank(guest: Guest): Promise<void> {
  await calmScheduler(guest);
  await offer(guest, ['haproxy', 'keepalived']);
}

/** The services' own account, for a test that has failed. */
export async function endpointLogs(lab: Lab): Promise<string> {
  const script = `hostname; ip -br address; ss -ltnp | grep 6443; journalctl -o short -n 30 -u tsplay-vip -u tsplay-api-relay
    journalctl -n 8 -u kubelet | cut -c-300; tail -qn 5 /var/log/pods/*apiserver*/*/*.log | cut -c-300`;
  const logs = lab.guests.map((guest) => guest.attempt(script).then(({ stdout }) => stdout, String));
  return (await Promise.all(logs)).join('\n');
}

async function explained(lab: Lab, playbook: string): Promise<void> {
  const run = await lab.tsplay([playbook]);
  if (run.code !== 0) throw new Error(`${run.problems}\n${await endpointLogs(lab)}`);
}

/** Its tokens last an hour, and it does not notice that the clock has jumped past that. The kubelet starts it again. */
export async function restartControllers(guests: Guest[]): Promise<void> {
  for (const guest of guests) {
    const old = await guest.sh('pidof kube-controller-manager; pkill -f ^kube-controller-manager');
    await waitFor('the controller manager', async () => (await guest.sh('pidof kube-controller-manager')) !== old);
  }
}

export const oneHost: Snapshot = {
  name: 'endpoint-one',
  guests: ['node1', 'node4'],
  recipe: endpointVars,
  async prepare(lab) {
    await Promise.all(lab.guests.map(prepareBlank));
    lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node4'] }, vars: endpointVars });
    await explained(lab, 'playbooks/create-cluster.yaml');
  },
};

export const grown: Snapshot = {
  name: 'endpoint-grown',
  guests: [...PLANES, 'node4'],
  from: oneHost,
  recipe: PLANES,
  async prepare(lab) {
    const blanks = PLANES.slice(1).map((name) => lab.guest(name));
    await Promise.all([restartControllers([lab.guest('node1')]), ...blanks.map(prepareBlank)]);
    lab.inventory({ groups: { kube_control_plane: PLANES, kube_node: ['node4'] }, vars: endpointVars });
    await explained(lab, 'playbooks/add-node.yaml');
  },
};
