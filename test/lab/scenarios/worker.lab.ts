import { afterAll, beforeAll, expect, test } from 'vitest';
import { existingCluster, getPod, nodeNames, removePodNetwork, runPod, waitUntilReady } from '../cluster.js';
import { Lab, REGISTRIES, waitFor } from '../lab.js';
import { hostState, isConfigured } from '../nodes.js';
import { expectToReach, runServer } from '../pod-traffic.js';

// One worker's life, in order, on a cluster that gets the built-in pod network.

const REMOVE = ['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2'];
const groups = { kube_control_plane: ['node1' as const], kube_node: ['node2' as const] };
let lab: Lab;
let serverAddress: string;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  lab.inventory({ groups });
  await removePodNetwork(lab);
});
afterAll(() => lab?.stop());

test('create-cluster gives a cluster its missing pod network, adds the worker, and pods talk across nodes', async () => {
  await lab.apply(['playbooks/create-cluster.yaml']);
  serverAddress = await runServer(lab, 'server', 'node1');
  await expectToReach(lab, serverAddress, { name: 'client', node: 'node2' });
});

test('--check --diff shows a new registry CA, and writes nothing', async () => {
  lab.inventory({ groups, vars: { registries: [await lab.registries.main.serve({ ca: 'second' })] } });
  const before = await Promise.all(lab.guests.map(hostState));
  const run = await lab.apply(['playbooks/create-cluster.yaml', '--check', '--diff']);
  expect(run.changed).toContainEqual(expect.stringMatching(/^node2: .*CA/));
  expect(run.stdout).toContain('BEGIN CERTIFICATE');
  expect(await Promise.all(lab.guests.map(hostState))).toEqual(before);
});

test('the registry CA rotates while a pod keeps running', async () => {
  const before = (await getPod(lab, 'client')).status.containerStatuses;
  await lab.apply(['playbooks/sync-registries.yaml']);
  await runPod(lab, { name: 'after-rotation', node: 'node2', image: `${REGISTRIES.main}/busybox:2` });
  expect((await getPod(lab, 'client')).status.containerStatuses).toEqual(before);
});

test('a pod that nothing would start again stops the removal', async () => {
  const run = await lab.tsplay(REMOVE);
  expect(run.code).toBe(2);
  expect(run.problems).toContain('drain_force');
  expect((await getPod(lab, 'client')).status.containerStatuses?.[0]?.state.running).toBeDefined();
});

test('remove-node drains, resets and deletes the worker', async () => {
  await lab.apply([...REMOVE, '-e', 'drain_force=true']);
  expect(await nodeNames(lab)).toEqual(['node1']);
  expect(await lab.kubectl(['get', 'pods', '--output=name'])).toBe('pod/server');
  const worker = lab.guest('node2');
  expect(await worker.exists('/etc/kubernetes/kubelet.conf')).toBe(false);
  expect(await worker.sh('ctr --namespace k8s.io tasks list --quiet')).toBe('');
  await waitFor('the route to go', async () => (await lab.guest('node1').sh('ip route show dev tsplay.vxlan')) === '');
});

test('the removed worker can be added again, with no run on the other node', async () => {
  await lab.apply(['playbooks/add-node.yaml', '--limit', 'node2']);
  await expectToReach(lab, serverAddress, { name: 'second-client', node: 'node2' });
  await lab.kubectl(['delete', 'pod', 'second-client']);
});

test('after a reboot the worker is configured, Ready and on the pod network', async () => {
  const worker = lab.guest('node2');
  await worker.reboot();
  const bootId = await worker.sh('cat /proc/sys/kernel/random/boot_id');
  await lab.kubectl(['wait', 'node/node2', `--for=jsonpath={.status.nodeInfo.bootID}=${bootId}`, '--timeout=5m']);
  await waitUntilReady(lab, 'node2');
  expect(await isConfigured(worker)).toBe(true);
  await expectToReach(lab, serverAddress, { name: 'third-client', node: 'node2' });
});

test('a dead worker is removed once it is no longer Ready', async () => {
  await lab.guest('node2').powerOff();
  const early = await lab.tsplay([...REMOVE, '-e', 'drain_force=true']);
  expect(early.problems).toContain('node2 is Ready, but node2 cannot be reached');
  expect(await nodeNames(lab)).toEqual(['node1', 'node2']);

  // What the node controller would do after its grace period.
  const patch = JSON.stringify({ status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } });
  await lab.kubectl(['patch', 'node', 'node2', '--subresource=status', '--patch', patch]);
  await lab.apply([...REMOVE, '-e', 'drain_force=true']);
  expect(await nodeNames(lab)).toEqual(['node1']);
});
