import { afterAll, beforeAll, expect, test } from 'vitest';
import { waitUntilReady } from '../cluster.js';
import { createdClusterVars } from '../created-cluster.js';
import { calmScheduler } from '../emulation.js';
import { killAfter } from '../interrupt.js';
import { type GuestName, Lab, VERSIONS, waitFor } from '../lab.js';

const CREATE = ['playbooks/create-cluster.yaml'];
const CLIENT_CERT = '/etc/etcd/client/client.crt';
const { etcd: _local, ...kubeadm_cluster_configuration } = createdClusterVars.kubeadm_cluster_configuration;
let lab: Lab;

function declare(etcd: GuestName[], more: Record<string, unknown> = {}): void {
  lab.inventory({
    groups: { kube_control_plane: ['node1'], etcd },
    vars: {
      ...createdClusterVars,
      kubeadm_cluster_configuration,
      etcd_version: VERSIONS.etcd,
      ...more,
    },
  });
}

beforeAll(async () => {
  lab = await Lab.start({ guests: ['node1', 'node2', 'node3'] });
  await calmScheduler(lab.guest('node1'));
  declare(['node2']);
});
afterAll(() => lab?.stop());

test('--check on blank hosts says what would be made, and makes nothing', async () => {
  const { stdout } = await lab.apply([...CREATE, '--check']);
  expect(stdout).toContain('node1 would create the cluster');
  for (const guest of lab.guests) expect(await guest.sh('ls -d /etc/etcd /etc/containerd || true')).toBe('');
});

test('a run that is killed during kubeadm init is finished by the next, with its data in the external etcd', async () => {
  const node = lab.guest('node1');
  await killAfter(lab, CREATE, 'Write the configuration of the cluster', () =>
    waitFor('the manifests', () => node.exists('/etc/kubernetes/manifests/kube-apiserver.yaml')),
  );
  const run = await lab.apply(CREATE);

  expect(run.changed).toContain('node1: Reset the host');
  expect(run.stdout).not.toContain('PRIVATE KEY');
  await waitUntilReady(lab, 'node1');
  expect(await node.exists('/etc/kubernetes/manifests/etcd.yaml')).toBe(false);
  const nodes = await lab.guest('node2').sh('etcdctl.sh get --keys-only --prefix /registry/minions/');
  expect(nodes).toBe('/registry/minions/node1');
});

test('a second run changes nothing, and warns of nothing', async () => {
  const { changed, warnings } = await lab.apply(CREATE);
  expect({ changed, warnings }).toEqual({ changed: [], warnings: [] });
});

test("a later run renews the API server's certificate, and names a member of etcd that it does not know", async () => {
  const before = await lab.guest('node1').sh(`cat ${CLIENT_CERT}`);
  declare(['node2', 'node3'], { etcd_cert_days: 1000, etcd_cert_renew_days: 900 });
  const { warnings } = await lab.apply(CREATE);
  expect(await lab.guest('node1').sh(`cat ${CLIENT_CERT}`)).not.toBe(before);
  expect(warnings).toContainEqual(expect.stringMatching(/10\.77\.0\.13:2379, but the cluster was created for/));
  expect(await lab.kubectl(['get', '--raw', '/readyz/etcd'])).toBe('ok');
});
