import { afterAll, beforeAll, expect, test } from 'vitest';
import { existingCluster, removePodNetwork, runPod } from '../cluster.js';
import { apply, plan, tryApply } from '../commands.js';
import { POD_SUBNET } from '../control-plane.js';
import { addressOf } from '../guest.js';
import { type GuestName, Lab, REGISTRIES, VERSIONS, waitFor } from '../lab.js';

// kube-proxy and CoreDNS, as kubeadm deploys them, on top of the built-in pod network.

const addons = {
  apiVersion: 'kubeadm.k8s.io/v1beta4',
  kind: 'ClusterConfiguration',
  kubernetesVersion: `v${VERSIONS.kubernetes}`,
  controlPlaneEndpoint: `${addressOf('node1')}:6443`,
  networking: { podSubnet: POD_SUBNET },
  imageRepository: REGISTRIES.main,
  dns: { imageTag: `v${VERSIONS.coredns}` },
};

/** An API server on this machine's loopback does not publish itself. */
const apiServerEndpoint = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { name: 'kubernetes', labels: { 'kubernetes.io/service-name': 'kubernetes' } },
  addressType: 'IPv4',
  endpoints: [{ addresses: [addressOf('node1')] }],
  ports: [{ name: 'https', port: 6443 }],
};

// kubeadm's own Corefile is for a newer CoreDNS, and forwards to a resolver that the lab does not have.
const Corefile = '.:53 {\n errors\n health\n ready\n kubernetes cluster.local\n}\n';

let lab: Lab;

const patch = (kind: string, name: string, value: object): Promise<string> =>
  lab.kubectl(['--namespace=kube-system', 'patch', kind, name, '--patch', JSON.stringify(value)]);

async function fetchFrom(node: GuestName, url: string): Promise<string> {
  const name = `client-${node}`;
  const command = ['sh', '-c', `until wget -q -O - ${url}; do sleep 1; done; echo; echo done; sleep 9999`];
  await runPod(lab, { name, node, command });
  const log = (): Promise<string> => lab.guest(node).sh(`cat /var/log/pods/default_${name}_*/*/*.log`);
  await waitFor(`${name} to reach ${url}`, async () => (await log()).endsWith('done'), { every: 2 });
  return log();
}

beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  await removePodNetwork(lab);
  lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] } });
  await lab.apply(['playbooks/create-cluster.yaml']);

  await lab.kubectl(['create', '-f', '-'], { input: JSON.stringify(apiServerEndpoint) });
  await lab.kubectl(['cordon', 'node1', 'node2']);
  await lab.guest('node1').write('/root/addons.yaml', JSON.stringify(addons));
  await lab.guest('node1').sh('kubeadm init phase addon all --config /root/addons.yaml');
  await patch('configmap', 'coredns', { data: { Corefile } });
  await patch('deployment', 'coredns', { spec: { replicas: 1, template: { spec: { nodeName: 'node2' } } } });
});
afterAll(() => lab?.stop());

test('pods on either node reach a Service by its name', async () => {
  const serve = 'mkdir /www; echo "hello from a Service" >/www/index.html; exec httpd -f -h /www';
  await runPod(lab, { name: 'server', node: 'node1', command: ['sh', '-c', serve] });
  await lab.kubectl(['label', 'pod', 'server', 'app=server']);
  await lab.kubectl(['expose', 'pod', 'server', '--name=greeting', '--port=8080', '--target-port=80']);

  for (const node of ['node2', 'node1'] as const) {
    expect(await fetchFrom(node, 'http://greeting.default.svc.cluster.local:8080/')).toContain('hello from a Service');
  }
});

test('a NodePort on one node leads to a pod on the other', async () => {
  await lab.kubectl(['create', 'service', 'nodeport', 'server', '--tcp=80', '--node-port=30080']);
  const answer = (): Promise<string> => lab.guest('node1').sh(`curl -fsS -m 5 http://${addressOf('node2')}:30080/`);
  expect(await waitFor('the NodePort', answer, { seconds: 120 })).toBe('hello from a Service');
});

test("kube-proxy's config is changed, a bad one stops at the first pod, and one that is taken out gives way", async () => {
  const groups = { kube_control_plane: ['node1'], kube_node: ['node1', 'node2'] } as { [group: string]: GuestName[] };
  const declare = (config?: object) => lab.inventory({ groups, vars: { kube_proxy_configuration: config } });
  const each = (command: string) =>
    Promise.all(lab.guests.map((guest) => guest.attempt(command).then(({ stdout }) => stdout.trim())));
  const modeAt = (port: number) => each(`curl -fsS http://127.0.0.1:${port}/proxyMode`);
  declare({ metricsBindAddress: '127.0.0.1:10999' });
  expect((await plan(lab)).lines).toContain('node2 kube-proxy metricsBindAddress:  -> 127.0.0.1:10999');
  await apply(lab);
  await waitFor('the new port', async () => (await modeAt(10999)).join() === 'iptables,iptables', { seconds: 60 });

  const pids = await each('pidof kube-proxy');
  declare({ metricsBindAddress: '127.0.0.1:10999', mode: 'nonsense' });
  const run = await tryApply(lab);
  expect([run.code, run.problems]).toEqual([
    2,
    expect.stringMatching(/ends as soon as it starts.*has its old config again/),
  ]);
  expect((await each('pidof kube-proxy')).filter((pid) => pids.includes(pid))).toHaveLength(1);

  declare();
  await apply(lab);
  await waitFor('the old port', async () => (await modeAt(10249)).join() === 'iptables,iptables', { seconds: 60 });
  expect(await lab.kubectl(['get', 'configmaps', '--namespace=kube-system', '-o', 'name'])).not.toContain(
    'tsplay-kube-proxy',
  );
});
