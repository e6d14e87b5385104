import { appendFileSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownArtifacts } from '../addons.js';
import { nodeNames } from '../cluster.js';
import { expectNoPlan, status } from '../commands.js';
import { ownEndpointVars, startCreatedCluster } from '../created-cluster.js';
import { killAfter } from '../interrupt.js';
import { type Lab, REGISTRIES, waitFor } from '../lab.js';
import { fetchImages } from '../offline.js';

// One story: a cluster is reset, and another is made on its host and a blank one while no registry runs.

const RESET = ['playbooks/reset-cluster.yaml', '-i', 'inventory.yaml'];
const BUSYBOX = `${REGISTRIES.main}/busybox:1`;
const THEIRS = ['/etc/kubernetes/manifests/mine.txt', '/var/lib/etcd/mine', '/var/backups/kubernetes/mine'];
let lab: Lab;
let artifact_dir: string;

const declare = (vars = {}) =>
  lab.inventory({
    groups: { kube_control_plane: ['node1'], kube_node: ['node2'] },
    vars: { ...ownEndpointVars, ...vars },
  });
const declareOffline = () =>
  declare({
    ...{ artifact_dir, artifact_images: true, artifact_extra_images: [BUSYBOX], registries: [] },
    addons: [{ name: 'notes', objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'notes' } }] }],
  });

beforeAll(async () => {
  lab = await startCreatedCluster(['node2'], ownEndpointVars);
  artifact_dir = await ownArtifacts(lab);
  declare();
});
afterAll(() => lab?.stop());

test('the images are fetched once', async () => {
  declareOffline();
  await fetchImages(lab);
  expect(readdirSync(join(artifact_dir, 'images/amd64')).filter((name) => name.endsWith('.tar'))).toHaveLength(7);
  expect((await fetchImages(lab)).changed).toEqual([]);
  await lab.registries.main.stop();
});

test('a reset that nobody agreed to changes nothing', async () => {
  const run = await lab.tsplay(RESET);
  expect([run.code, run.changed, run.problems]).toEqual([2, [], expect.stringContaining('reset_confirm=true')]);
});

test("a reset that is killed is finished by the next, and leaves what is not the cluster's", async () => {
  const node = lab.guest('node1');
  await node.sh(`mkdir -p /var/backups/kubernetes; touch ${THEIRS.join(' ')}`);
  const words = [...RESET, '-e', 'reset_confirm=true'];
  await killAfter(lab, words, 'Reset node1');
  await lab.apply(words);
  const left = await node.sh(
    'find /etc/kubernetes /var/lib/etcd /var/backups/kubernetes -type f ! -name .kubelet-keep',
  );
  expect(left.split('\n')).toEqual(THEIRS);
  expect(await node.sh('pidof etcd kube-apiserver kubelet || systemctl is-active containerd')).toBe('active');
  expect((await lab.apply(words)).changed).toEqual([]);
  await node.sh(`rm ${THEIRS.join(' ')}`);
});

test('a damaged image is refused before any change', async () => {
  const path = join(artifact_dir, 'images/amd64', `${encodeURIComponent(BUSYBOX)}.tar`);
  const { size } = statSync(path);
  appendFileSync(path, 'x');
  const run = await lab.tsplay(['playbooks/create-cluster.yaml']).finally(() => truncateSync(path, size));
  expect([run.code, run.changed, run.problems]).toEqual([2, [], expect.stringContaining('do not have the sha256')]);
});

test('create works again, and a blank host joins and runs a pod from the bundle alone', async () => {
  await lab.apply(['playbooks/create-cluster.yaml']);
  expect(await nodeNames(lab)).toEqual(['node1', 'node2']);
  expect(await lab.kubectl(['get', 'configmap', 'notes', '-o', 'name'])).toBe('configmap/notes');
  const spec = { nodeName: 'node2', automountServiceAccountToken: false };
  const overrides = `--overrides=${JSON.stringify({ apiVersion: 'v1', spec })}`;
  await lab.kubectl(['run', 'first', `--image=${BUSYBOX}`, overrides]);
  await waitFor(
    'the pod',
    async () => (await lab.kubectl(['get', 'pod', 'first', '-o', 'jsonpath={.status.phase}'])) === 'Running',
  );
  await expectNoPlan(lab);
  expect(await status(lab)).toMatchObject({ code: 0, problems: [] });
});
