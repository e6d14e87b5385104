import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { runPod } from '../cluster.js';
import { Lab } from '../lab.js';
import { address6Of, ENDPOINT_NAME, packagedCluster } from '../layouts.js';
import { ADD_NODE, failureOn } from '../nodes.js';
import { freePort } from '../process.js';
import { adding, adoptQuietly, adoptThroughNode1, nodeField, READY } from '../takeover.js';

let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: packagedCluster, guests: ['node2'] });
  await lab.guest('node2').sh(`sed -i /registry.lab.test/d /etc/hosts
    ip address add ${address6Of('node2')}/64 dev eth1 nodad`);
  await lab.guest('node2').pause();
});
afterAll(() => lab?.stop());

test('a cluster made by the manual is adopted, and then apply restarts nothing', () => adoptQuietly(lab));

test('a node joins while one member is not Ready and another cannot be reached, and the run fails for those', async () => {
  await lab.guest('node2').resume();
  const node3 = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node3' } };
  await lab.kubectl(['create', '--validate=false', '-f', '-'], { input: JSON.stringify(node3) });
  await lab.guest('node1').sh(`touch -d yesterday /etc/kubernetes/kubelet.conf
    mv /etc/cni/net.d/* /root; systemctl restart containerd`);
  await lab.kubectl(['wait', 'node/node1', '--for=condition=Ready=false', '--timeout=5m']);

  // Without the names that adopt declared, so that the join must find them itself.
  const workers = { node3: { ansible_port: await freePort() }, node2: { hosts_entries: {} } };
  const run = await lab.tsplay([ADD_NODE, ...adding(lab, workers)]);
  expect(await nodeField(lab, 'node2', READY), run.problems).toBe('True');
  expect.soft(run.code).not.toBe(0);
  expect.soft(run.recap).toMatchObject({ node1: { failed: 1 }, node2: { failed: 0 }, node3: { unreachable: 1 } });
  expect.soft(failureOn(run, 'node1')).toMatch(/not Ready after 10 s.*cni/);
});

test("the new node has both addresses, and the names that only node1's /etc/hosts knew", async () => {
  const node = lab.guest('node2');
  const addresses = await nodeField(lab, 'node2', '.status.addresses[?(@.type=="InternalIP")].address');
  expect.soft(addresses).toBe(`${node.address} ${address6Of('node2')}`);
  expect.soft(await node.sh('cat /proc/sys/net/ipv6/conf/all/forwarding')).toBe('1');
  expect.soft(await node.sh('grep server: /etc/kubernetes/kubelet.conf')).toContain(ENDPOINT_NAME);
  await runPod(lab, { name: 'pulled-by-name', node: 'node2' });
});

test.each([
  ['fails a check', 'unsupported OS', 'mv /etc/os-release /root; echo ID=alpine >/etc/os-release'],
  ['cannot be read', 'could not read', 'mkdir -p /var/lib/tsplay; echo garbage >/var/lib/tsplay/upgrading'],
])('a sick member that %s stops alone', async (_, cause, fault) => {
  await lab.guest('node1').sh(fault);
  const value = cause.replaceAll(' ', '-');
  const run = await lab.tsplay([ADD_NODE, ...adding(lab, { node2: { node_labels: { despite: value } } })]);
  expect(await nodeField(lab, 'node2', '.metadata.labels.despite'), run.problems).toBe(value);
  expect([run.code, failureOn(run, 'node1')]).toEqual([2, expect.stringContaining(cause)]);
});

test('from one address, both nodes are adopted with an empty plan', async () => {
  await lab.kubectl(['delete', 'node', 'node3']);
  await lab.guest('node1').sh(`mv /root/os-release /etc; rm /var/lib/tsplay/upgrading
    cp /root/*.conflist /etc/cni/net.d; systemctl restart containerd`);
  await lab.kubectl(['wait', 'node/node1', '--for=condition=Ready', '--timeout=2m']);

  await adoptThroughNode1(lab, 'again');
  const { kube_node } = parse(readFileSync(join(lab.folder, 'again/inventory.yaml'), 'utf8'));
  expect(kube_node.hosts.node2).toMatchObject({
    ansible_host: lab.guest('node2').address,
    node_ip6: address6Of('node2'),
    node_labels: { despite: 'could-not-read' },
  });
});
