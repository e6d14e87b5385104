import { afterAll, beforeAll, expect, test } from 'vitest';
import { nodeNames } from '../cluster.js';
import { createdCluster, createdClusterVars } from '../created-cluster.js';
import { calmScheduler } from '../emulation.js';
import { Lab } from '../lab.js';
import { isConfigured, joinTokens } from '../nodes.js';

// The slow one: every part of the control plane is emulated.

let lab: Lab;

const pki = '/etc/kubernetes/pki/etcd';
async function etcdMembers(): Promise<string[]> {
  const credentials = `--cacert ${pki}/ca.crt --cert ${pki}/healthcheck-client.crt --key ${pki}/healthcheck-client.key`;
  const answer = await lab
    .guest('node1')
    .sh(`curl -fsS ${credentials} -d {} https://127.0.0.1:2379/v3/cluster/member/list`);
  const members: { name: string; isLearner?: boolean }[] = JSON.parse(answer).members;
  return members.flatMap(({ name, isLearner }) => (isLearner ? [] : name)).sort();
}

beforeAll(async () => {
  lab = await Lab.start({ snapshot: createdCluster, guests: ['node2'] });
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

test('a second control-plane host joins etcd and serves the API, and the first is left alone', async () => {
  lab.inventory({ groups: { kube_control_plane: ['node1', 'node2'] }, vars: createdClusterVars });
  const run = await lab.apply(['playbooks/add-node.yaml']);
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

test('removing the second control-plane host leaves etcd with one member', async () => {
  await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2']);
  expect(await etcdMembers()).toEqual(['node1']);
  expect(await nodeNames(lab)).toEqual(['node1']);
  expect(await lab.guest('node2').exists('/var/lib/etcd/member')).toBe(false);
});
