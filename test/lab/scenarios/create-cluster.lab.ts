import { afterAll, beforeAll, expect, test } from 'vitest';
import { nodeNames } from '../cluster.js';
import { createdClusterVars, startCreatedCluster } from '../created-cluster.js';
import { calmScheduler } from '../emulation.js';
import { killAfter } from '../interrupt.js';
import { type Lab, waitFor } from '../lab.js';
import { isConfigured, joinTokens } from '../nodes.js';

// The slow one: every part of the control plane is emulated.

let lab: Lab;

const pki = '/etc/kubernetes/pki/etcd';
async function askEtcd(action: 'list' | 'add' | 'remove', request = {}) {
  const credentials = `--cacert ${pki}/ca.crt --cert ${pki}/healthcheck-client.crt --key ${pki}/healthcheck-client.key`;
  const curl = `curl -fsS ${credentials} -d @- https://127.0.0.1:2379/v3/cluster/member/${action}`;
  return JSON.parse(await lab.guest('node1').sh(curl, JSON.stringify(request)));
}

async function etcdMembers(): Promise<string[]> {
  const members: { name: string; isLearner?: boolean }[] = (await askEtcd('list')).members;
  return members.flatMap(({ name, isLearner }) => (isLearner ? [] : name)).sort();
}

beforeAll(async () => {
  lab = await startCreatedCluster(['node2']);
  await calmScheduler(lab.guest('node2'));
});
afterAll(() => lab?.stop());

test('a blank host has become a Ready cluster with the declared settings', async () => {
  const node = JSON.parse(await lab.kubectl(['get', 'node', 'node1', '-o', 'json']));
  expect(node.status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
  expect(node.spec.podCIDR).toBe('10.200.0.0/24');
  expect(node.spec.taints).toContainEqual({ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' });
  expect(await isConfigured(lab.guest('node1'))).toBe(true);
  expect(await joinTokens(lab)).toBe('');
});

test('settings that were changed after the creation are pointed out', async () => {
  const changed = {
    service_subnet: '10.100.0.0/16',
    kubeadm_kubelet_configuration: { maxPods: 7 },
    kubelet_extra_args: { 'housekeeping-interval': '5s' },
    kubeadm_patches: [],
  };
  lab.inventory({ groups: { kube_control_plane: ['node1'] }, vars: { ...createdClusterVars, ...changed } });
  const said = (await lab.apply(['playbooks/create-cluster.yaml'])).warnings.join('\n');
  expect(said).toContain('serviceSubnet: declared "10.100.0.0/16", running "10.96.0.0/12"');
  expect(said).toContain('maxPods: declared 7, running 110');
  expect(said).toContain('housekeeping-interval: declared "5s", running "60s"');
  expect(said).toContain('patches of etcd: declared without it');
});

test('a second control-plane host joins etcd and serves the API, though its first join was killed', async () => {
  lab.inventory({ groups: { kube_control_plane: ['node1', 'node2'] }, vars: createdClusterVars });
  await killAfter(lab, ['playbooks/add-node.yaml'], 'Write the join configuration', () =>
    waitFor('etcd to list the host', async () => (await askEtcd('list')).members.length === 2, { seconds: 600 }),
  );
  const run = await lab.apply(['playbooks/add-node.yaml']);
  expect(run.warnings).toEqual([]);
  expect(run.changed.filter((task) => task.startsWith('node1:'))).toEqual([]);
  expect(run.stdout).not.toContain('PRIVATE KEY');
  expect(await etcdMembers()).toEqual(['node1', 'node2']);
  expect(await lab.kubectl(['get', '--raw', '/readyz'], { via: 'node2' })).toBe('ok');
  expect(await joinTokens(lab)).toBe('');
});

test('the node that was there at creation and the one added later have the same config.toml', async () => {
  const [first, second] = await Promise.all(lab.guests.map((guest) => guest.sh('base64 /etc/containerd/config.toml')));
  expect(second).toBe(first);
});

test('the host behind the endpoint cannot be removed', async () => {
  const run = await lab.tsplay(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node1']);
  expect(run.problems).toContain('which is node1 itself');
  expect(await etcdMembers()).toEqual(['node1', 'node2']);
});

test('with one of three members of etcd down, a healthy one cannot be removed', async () => {
  const { member } = await askEtcd('add', { peerURLs: ['https://10.77.0.14:2380'] });
  const run = await lab.tsplay(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2']);
  await askEtcd('remove', { ID: member.ID });
  expect(run.problems).toMatch(/would break etcd's quorum.*10\.77\.0\.14:2380 cannot serve/);
  expect(await etcdMembers()).toEqual(['node1', 'node2']);
  expect(await lab.kubectl(['get', 'node', 'node2', '-o', 'jsonpath={.spec.unschedulable}'])).toBe('');
});

test('removing the second control-plane host leaves etcd with one member', async () => {
  await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2']);
  expect(await etcdMembers()).toEqual(['node1']);
  expect(await nodeNames(lab)).toEqual(['node1']);
  expect(await lab.guest('node2').exists('/var/lib/etcd/member')).toBe(false);
});
