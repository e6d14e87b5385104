// A cluster with no endpoint of the operator's: first one control-plane host and a worker, then three.
import { offer } from './build/packages.js';
import { args, calmScheduler, emulatedControlPlane } from './emulation.js';
import { type Guest, type GuestName, Lab, type Snapshot, waitFor } from './lab.js';

export const VIP = '10.77.0.100';
/** For `waitFor`, while several emulated control planes share the processors. */
export const SLOWLY = { seconds: 400, every: 3 };

/** A command that prints "ok" if an API server is ready at the address. */
export const askReady = (address: string): string =>
  `curl -fsS -m 20 --cacert /etc/kubernetes/pki/ca.crt https://${address}:6443/readyz`;

export const PLANES: GuestName[] = ['node1', 'node2', 'node3'];

const configuration = emulatedControlPlane.kubeadm_cluster_configuration;
const { apiServer, controllerManager } = configuration;

/** Three API servers share 2 cores, so they leave etcd alone and are patient with it. */
const IDLE = {
  'etcd-count-metric-poll-period': '0',
  'etcd-db-metric-poll-interval': '0',
  'etcd-compaction-interval': '0',
  'etcd-healthcheck-timeout': '10s',
  'etcd-readycheck-timeout': '10s',
};

export const endpointVars = {
  ...emulatedControlPlane,
  control_plane_vip: VIP,
  apply_timeout: 600,
  kubeadm_cluster_configuration: {
    ...configuration,
    apiServer: { ...apiServer, extraArgs: [...apiServer.extraArgs, ...args(IDLE)] },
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

/** Runs a playbook. While a control-plane host joins, the other kubelets stand still, which leaves it a core to start on. */
export async function runSparingly(lab: Lab, words: string[]): Promise<void> {
  let signals: Promise<unknown> = Promise.resolve();
  const onLine = (line: string): void => {
    const { host, task, status } = JSON.parse(line);
    const signal = { 'Write the join configuration': 'STOP', 'Delete the join configuration': 'CONT' }[task];
    if (!signal || status === 'skipped' || !PLANES.includes(host)) return;
    const others = lab.guests.filter(({ name }) => name !== host);
    signals = signals.then(() => Promise.all(others.map((guest) => guest.attempt(`pkill -${signal} -x kubelet`))));
  };
  const run = await lab.tsplay(words, { onLine });
  await signals;
  if (run.code !== 0) throw new Error(`${run.problems}\n${await endpointLogs(lab)}`);
}

/** Its tokens last an hour, and it does not notice that the clock has jumped past that. The kubelet starts it again. */
export async function restartControllers(guests: Guest[]): Promise<void> {
  for (const guest of guests) {
    const pid = () => guest.sh('pidof kube-controller-manager');
    const old = await waitFor('the controller manager', pid, { seconds: 400 });
    await guest.sh(`kill ${old}`);
    await waitFor('a new controller manager', async () => (await pid()) !== old, { seconds: 400 });
  }
}

export const oneHost: Snapshot = {
  name: 'endpoint-one',
  guests: ['node1', 'node4'],
  recipe: endpointVars,
  async prepare(lab) {
    await Promise.all(lab.guests.map(prepareBlank));
    lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node4'] }, vars: endpointVars });
    await runSparingly(lab, ['playbooks/create-cluster.yaml']);
  },
};

export const declareGrown = (lab: Lab, vars: object = {}): string =>
  lab.inventory({ groups: { kube_control_plane: PLANES, kube_node: ['node4'] }, vars: { ...endpointVars, ...vars } });

const grown: Snapshot = {
  name: 'endpoint-grown',
  guests: [...PLANES, 'node4'],
  from: oneHost,
  recipe: PLANES,
  async prepare(lab) {
    const blanks = PLANES.slice(1).map((name) => lab.guest(name));
    await Promise.all([restartControllers([lab.guest('node1')]), ...blanks.map(prepareBlank)]);
    declareGrown(lab);
    await runSparingly(lab, ['playbooks/add-node.yaml']);
  },
};

export async function startGrown(): Promise<Lab> {
  const lab = await Lab.start({ snapshot: grown });
  await restartControllers(PLANES.map((name) => lab.guest(name)));
  declareGrown(lab);
  return lab;
}

/** The voting members, as node2 knows them. */
export async function etcdMembers(lab: Lab): Promise<string[]> {
  const pki = '/etc/kubernetes/pki/etcd';
  const credentials = `--cacert ${pki}/ca.crt --cert ${pki}/healthcheck-client.crt --key ${pki}/healthcheck-client.key`;
  const listed = await lab
    .guest('node2')
    .sh(`curl -fsS ${credentials} -d {} https://127.0.0.1:2379/v3/cluster/member/list`);
  return JSON.parse(listed)
    .members.flatMap(({ name, isLearner }) => (isLearner ? [] : name))
    .sort();
}
