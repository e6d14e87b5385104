import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownEndpointVars, startCreatedCluster } from '../created-cluster.js';
import { killAfter } from '../interrupt.js';
import { type Lab, VERSIONS } from '../lab.js';
import { asRelease } from '../release.js';

const UPGRADE = ['playbooks/upgrade-cluster.yaml', '-e', `kubernetes_version=${VERSIONS.kubernetes}`];
const version = `v${VERSIONS.kubernetes}`;
let lab: Lab;

beforeAll(async () => {
  lab = await startCreatedCluster(['node2'], ownEndpointVars);
  lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] }, vars: ownEndpointVars });
  await lab.apply(['playbooks/create-cluster.yaml']);
});
afterAll(() => lab?.stop());

test('a worker cannot go ahead of the control plane', async () => {
  const run = await lab.tsplay([...UPGRADE, '--limit', 'node2']);
  expect(run.problems).toContain('the control plane goes first');
  expect(await lab.guest('node2').sh('kubelet --version')).toContain(VERSIONS.olderKubernetes);
});

test('an upgrade whose backup fails goes no further', async () => {
  const run = await lab.tsplay([...UPGRADE, '-e', 'backup_dir=/etc/hostname/backups']);
  expect(run.problems).toMatch(/Nothing was upgraded, since the backup on node1 failed: .*Not a directory/);
  expect(run.changed.filter((task) => /Drain the node/.test(task))).toEqual([]);
  for (const guest of lab.guests) expect(await guest.sh('kubelet --version')).toContain(VERSIONS.olderKubernetes);
});

test('the control plane and then the worker go up one minor version and end uncordoned, though a run of the last release is killed', async () => {
  await killAfter(asRelease(lab), UPGRADE, 'Drain the node');
  expect(await lab.kubectl(['get', 'node', 'node1', '-o', 'jsonpath={.spec.unschedulable}'])).toBe('true');

  const { changed } = await lab.apply(UPGRADE);
  expect(changed.filter((task) => /Drain the node|Uncordon the node/.test(task))).toEqual([
    'node1: Drain the node',
    'node1: Uncordon the node',
    'node2: Drain the node',
    'node2: Uncordon the node',
  ]);
  expect(JSON.parse(await lab.kubectl(['get', '--raw', '/version'])).gitVersion).toBe(version);
  const state = 'jsonpath={range .items[*]}{.status.nodeInfo.kubeletVersion},{.spec.unschedulable} {end}';
  expect(await lab.kubectl(['get', 'nodes', '-o', state])).toBe(`${version}, ${version},`);
});

test('a second run changes nothing', async () => {
  const { changed, warnings } = await lab.apply(UPGRADE);
  expect({ changed, warnings }).toEqual({ changed: [], warnings: [] });
});
