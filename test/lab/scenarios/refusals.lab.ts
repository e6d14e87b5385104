import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { existingCluster } from '../cluster.js';
import { Lab, VERSIONS } from '../lab.js';
import { hostState, isConfigured } from '../nodes.js';

let lab: Lab;
let untouched: unknown[];

const state = (): Promise<unknown[]> =>
  Promise.all([...lab.guests.map(hostState), lab.kubectl(['get', 'nodes', '-o', 'jsonpath={.items[*].spec}'])]);

async function expectRefusal(playbook: string, vars: object, ...messages: string[]): Promise<void> {
  const run = await lab.tsplay([`playbooks/${playbook}.yaml`, '-e', JSON.stringify(vars)]);
  expect(run.code, run.problems).toBe(2);
  for (const message of messages) expect(run.problems).toContain(message);
  expect(await state()).toEqual(untouched);
  expect(await isConfigured(lab.guest('node2'))).toBe(false);
}

beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] } });
  untouched = await state();
});
afterAll(() => lab?.stop());

test('a checksum mismatch', async () => {
  const folder = join(lab.folder, 'damaged');
  cpSync(String(lab.vars.artifact_dir), folder, { recursive: true });
  writeFileSync(join(folder, `kubernetes/${VERSIONS.kubernetes}/amd64/kubelet`), 'cut short');
  await expectRefusal('create-cluster', { artifact_dir: folder }, 'Checksum mismatch', 'amd64/kubelet');
});

test('a missing artifact', () =>
  expectRefusal(
    'create-cluster',
    { containerd_version: '1.7.0' },
    'containerd-1.7.0-linux-amd64.tar.gz',
    'fetch-artifacts',
  ));

test('an unknown distribution', () =>
  expectRefusal('create-cluster', { kubernetes_distribution: 'k0s' }, 'k0s', 'kubeadm, k3s or k8e'));

test('several bad settings, all at once', () =>
  expectRefusal(
    'create-cluster',
    { pod_subnet: '10.0.0.0', control_plane_endpoint: 'https://api', pod_network_manifest: 'calico.yaml' },
    'pod_subnet must be a subnet',
    'control_plane_endpoint must read host:port',
    'there is no file calico.yaml',
  ));

test('removing no node', () => expectRefusal('remove-node', {}, 'remove_nodes='));

test('removing a name that is not in the cluster, and the last control-plane host', () =>
  expectRefusal(
    'remove-node',
    { remove_nodes: 'node1,node10' },
    'node10 is not in the cluster',
    'last control-plane host',
  ));

test('a downgrade', () =>
  expectRefusal('upgrade-cluster', { kubernetes_version: VERSIONS.olderKubernetes }, 'a downgrade to 1.33.4'));

test('an upgrade that skips a minor version', () =>
  expectRefusal('upgrade-cluster', { kubernetes_version: '1.36.0' }, 'one minor version at a time'));

test('a second control-plane host where the cluster has no endpoint', async () => {
  const settings = await lab.kubectl(['--namespace=kube-system', 'get', 'configmap', 'kubeadm-config', '-o', 'yaml']);
  await lab.kubectl(['replace', '-f', '-'], { input: settings.replace(/.*controlPlaneEndpoint.*\n/, '') });
  lab.inventory({ groups: { kube_control_plane: ['node1', 'node2'] } });
  await expectRefusal('add-node', {}, 'node2 cannot join the control plane', 'control_plane_endpoint');
});
