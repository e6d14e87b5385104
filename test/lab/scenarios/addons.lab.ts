import { afterAll, beforeAll, expect, test } from 'vitest';
import { addHelmTo, CHART, ownArtifacts, putHelmOnPath } from '../addons.js';
import { existingCluster } from '../cluster.js';
import { apply, tryApply } from '../commands.js';
import { Lab, REGISTRIES } from '../lab.js';

// The whole way, from the inventory to a running pod. addons-api.lab.ts has the other cases.

let lab: Lab;
let artifact_dir: string;

const notes = { name: 'notes', manifest: 'notes.yaml' };
const shop = (greeting: string | null) => ({
  ...{ name: 'shop', namespace: 'sales', chart: 'shop' },
  values: { greeting, image: `${REGISTRIES.main}/busybox:1` },
});
const declare = (addons?: object[]) =>
  lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node1'] }, vars: { artifact_dir, addons } });
const get = (what: string, path: string) =>
  lab.kubectl(['get', ...what.split(' '), '--ignore-not-found', `--output=jsonpath={${path}}`]);

beforeAll(async () => {
  await putHelmOnPath();
  lab = await Lab.start({ snapshot: existingCluster });
  artifact_dir = await ownArtifacts(lab);
  await addHelmTo(artifact_dir);
  for (const [name, text] of Object.entries(CHART)) lab.file(name, text);
  lab.file('notes.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: notes }\ndata: { a: b }\n');
});
afterAll(() => lab?.stop());

test('a chart that does not render is refused before any change', async () => {
  declare([notes, shop(null)]);
  const run = await tryApply(lab);
  expect([run.code, run.changed, run.problems]).toEqual([2, [], expect.stringContaining('a greeting is needed')]);
});

test('a manifest and a chart are installed, and a second apply changes nothing', async () => {
  declare([notes, shop('hello')]);
  await apply(lab);
  expect(await get('configmap notes', '.data.a')).toBe('b');
  expect(await get('deployment shop -n sales', '.status.readyReplicas')).toBe('1');
  expect((await apply(lab)).changed).toEqual([]);
});

test('the chart is changed, and the manifest is pruned', async () => {
  declare([shop('sesame')]);
  const run = await apply(lab, ['-vv']);
  expect(run.stdout).not.toContain('sesame');
  expect([await get('configmap shop -n sales', '.data.greeting'), await get('configmap notes', '.data')]).toEqual([
    'sesame',
    '',
  ]);
});

test('the chart is removed once addons is taken out', async () => {
  declare();
  await apply(lab);
  expect(await get('deployments,secrets -n sales', '.items[*].metadata.name')).toBe('');
});
