import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compare } from '../../../src/cluster/upkeep/addons/compare.js';
import { identityOf, loadAddons } from '../../../src/cluster/upkeep/addons/declared.js';
import { planAddons } from '../../../src/cluster/upkeep/addons/plan.js';
import { takeTurn } from '../../../src/cluster/upkeep/addons/steps.js';
import { survey } from '../../../src/cluster/upkeep/addons/survey.js';
import { sh } from '../../../src/transport/script.js';
import { CHART, putHelmOnPath } from '../addons.js';
import { startBareApi } from '../bare-api.js';
import { serveFolder } from '../cluster.js';
import { freePort, run } from '../process.js';

// The decisions and the scripts of the add-ons, with the real kubectl and Helm against a real API server. It needs no guest.

const folder = mkdtempSync(join(tmpdir(), 'tsplay-addons-'));
let api: Awaited<ReturnType<typeof startBareApi>>;
let record = [];

function write(files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

beforeAll(async () => {
  await putHelmOnPath();
  api = await startBareApi(folder);
  write(CHART);
});
afterAll(async () => {
  await api?.stop();
  rmSync(folder, { recursive: true });
});

async function shell({ text }, { stdin }: { stdin?: Buffer } = {}) {
  write({ script: text });
  const { status, stdout, stderr } = spawnSync('sh', ['script'], {
    cwd: folder,
    input: stdin ?? '',
    maxBuffer: 1 << 28,
  });
  return { rc: status, stdout, stderr };
}
const host = { probe: shell, run: shell };
const scope = { get: () => folder, readFile: (path: string) => readFileSync(path, 'utf8') };
const kubectl = (words: string) => run([...api.kubectl, ...words.split(' ')]);
const helm = (words: string) => run(['helm', `--kubeconfig=${api.kubeconfig}`, ...words.split(' ')], { cwd: folder });
const exists = async (what: string) => (await kubectl(`get ${what} --ignore-not-found -o name`)) !== '';

async function plan(addons, mayDelete: string[] = []) {
  const charts = [...addons.map(identityOf), ...record].filter(({ kind }) => kind === 'chart');
  const found = await survey(host, sh`${api.kubectl}`, charts);
  const settings = { addons, artifact_dir: join(folder, 'artifacts'), artifact_download: true };
  const loaded = await loadAddons(settings, scope, { version: '1.34.3', apis: found.apis });
  const comparison = await compare(host, sh`${api.kubectl}`, loaded, found);
  const inputs = { ...found, ...comparison, host: 'node1', addons: loaded, mayDelete, prunes: true };
  const turns = planAddons(inputs);
  const lines = turns.flatMap(({ rows }) => rows).map(({ key, action }) => `${key}: ${action}`);
  return { inputs, turns, lines, warnings: turns.flatMap(({ warnings }) => warnings) };
}

/** Returns the plan that it carried out, and checks that the next is empty. */
async function apply(addons, mayDelete: string[] = [], seconds = 60): Promise<string[]> {
  const { inputs, turns, lines } = await plan(addons, mayDelete);
  expect(lines.join('\n')).not.toContain('cannot be applied');
  const tools = {
    ...{ host, inputs, kubectl: sh`${api.kubectl}`, helm: sh`helm ${`--kubeconfig=${api.kubeconfig}`}` },
    ...{ lock: join(folder, 'lock'), timeout: `--timeout=${seconds}s` },
  };
  record = inputs.record;
  for (const turn of turns) if (turn.rows.length > 0) record = await takeTurn(tools, turn, record);
  expect((await plan(addons, mayDelete)).lines).toEqual([]);
  return lines;
}

const map = (name: string, data = { a: 'b' }) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

const WIDGETS = `apiVersion: example.test/v1
kind: Widget
metadata: { name: first }
spec: { size: 1 }
---
# Only a comment.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.test }
spec:
  group: example.test
  scope: Cluster
  names: { kind: Widget, plural: widgets }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }
---
apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: Secret, metadata: { name: word, namespace: tools }, stringData: { word: "it's $(sesame)" } }
  - { apiVersion: v1, kind: Namespace, metadata: { name: tools } }
`;
const widgets = { name: 'widgets', manifest: ['widgets.yaml'] };

test('a manifest brings its own kinds and namespace, in any order, and drift is named without its value', async () => {
  write({ 'widgets.yaml': WIDGETS });
  expect(await apply([widgets])).toEqual(['widgets: creates them']);
  expect(atob(await kubectl('get secret word -n tools -o jsonpath={.data.word}'))).toBe("it's $(sesame)");

  await kubectl('patch secret word -n tools -p {"stringData":{"word":"other"}}');
  await kubectl('delete widget first');
  await kubectl('label namespace tools theirs=yes');
  expect(await apply([widgets])).toEqual([
    'widgets: Widget first: creates it',
    'widgets: Secret tools/word: changes data.word',
  ]);
  expect(await kubectl('get namespace tools -o jsonpath={.metadata.labels.theirs}')).toBe('yes');
});

test('a namespace and a CRD outlast their add-on until they are named', async () => {
  expect(await apply([])).toEqual(['widgets: Secret tools/word: deletes it', 'widgets: Widget first: deletes it']);
  expect((await plan([])).warnings).toHaveLength(2);
  await apply([], ['CustomResourceDefinition', 'Namespace/other']);
  expect([await exists('crd widgets.example.test'), await exists('namespace tools')]).toEqual([false, true]);
  await apply([], ['Namespace/tools']);
  expect([await exists('namespace tools'), record]).toEqual([false, []]);
});

test('pruning spares what was there before, what someone made anew, and what moved to another add-on', async () => {
  await kubectl('create configmap before');
  await apply([{ name: 'one', objects: ['before', 'remade', 'moves', 'goes', 'stays'].map((name) => map(name)) }]);
  await kubectl('delete configmap remade');
  await kubectl('create configmap remade');
  const uid = () => kubectl('get configmap moves -o jsonpath={.metadata.uid}');
  const first = await uid();
  await apply([
    { name: 'one', objects: [map('stays')] },
    { name: 'two', objects: [map('moves')] },
  ]);
  expect(await uid()).toBe(first);
  await apply([]);
  expect(await kubectl('get configmaps -o name')).toBe('configmap/before\nconfigmap/remade');
});

test('an invalid object and one that is declared twice are refused', async () => {
  const { lines } = await plan([
    { name: 'typo', objects: [{ ...map('typo'), dta: {} }] },
    { name: 'a', objects: [map('same')] },
    { name: 'b', objects: [map('same')] },
  ]);
  expect(lines).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^typo: cannot be applied: .*dta: field not declared/),
      expect.stringMatching(/^b: ConfigMap default\/same: cannot be applied: .* in a and b/),
    ]),
  );
});

test('an object that is ignored may drift, and an edit to it is still applied', async () => {
  const declared = (a: string) => [{ name: 'lax', objects: [map('lax', { a })], ignore: ['ConfigMap/lax'] }];
  await apply(declared('1'));
  await kubectl('patch configmap lax -p {"data":{"a":"theirs"}}');
  expect((await plan(declared('1'))).lines).toEqual([]);
  await apply(declared('2'));
  expect(await kubectl('get configmap lax -o jsonpath={.data.a}')).toBe('2');
});

test('a rollout that does not finish stays in the plan', async () => {
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a.test/a' }] } };
  const spec = { selector: { matchLabels: { a: 'b' } }, template };
  const slow = {
    name: 'slow',
    objects: [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'slow' }, spec }],
  };
  await expect(apply([slow], [], 2)).rejects.toThrow('could not roll out the Deployment default/slow');
  expect(await apply([{ ...slow, wait: false }])).toEqual(['slow: the last apply: applies it again']);
  await apply([]);
});

const shop = (values = {}, more = {}) => [{ name: 'shop', namespace: 'sales', chart: 'shop', values, ...more }];
const greeting = () => kubectl('get configmap shop -n sales -o jsonpath={.data.greeting}');

test('a chart is installed, follows its values and its templates, and is repaired', async () => {
  expect(await apply(shop())).toEqual(['shop: chart: installs it in sales']);
  expect(await apply(shop({ greeting: 'hi {{ there }}' }))).toEqual(['shop: values: upgrades the release']);
  expect(await greeting()).toBe('hi {{ there }}');
  write({ 'shop/values.yaml': 'greeting: welcome\n' });
  expect(await apply(shop())).toEqual(['shop: chart: upgrades the release', 'shop: values: upgrades the release']);
  await kubectl('patch configmap shop -n sales -p {"data":{"greeting":"theirs"}}');
  expect(await apply(shop())).toEqual(['shop: ConfigMap sales/shop: changes data.greeting']);
  expect(await greeting()).toBe('welcome');
});

test('a chart that does not render is refused', async () => {
  expect((await plan(shop({ greeting: null }))).lines).toEqual([
    expect.stringMatching(/cannot be applied: the chart does not render: .*all.yaml.*a greeting is needed/),
  ]);
});

test('a release whose Helm died goes on', async () => {
  await kubectl('label secrets -n sales -l status=deployed status=pending-upgrade --overwrite');
  expect(await apply(shop())).toEqual(['shop: release: upgrades the release']);
});

test("a chart's claim is deleted only when told, by an upgrade or by an uninstall", async () => {
  await apply(shop({ claim: true }, { wait: false }));
  const refusal = expect.stringMatching(/PersistentVolumeClaim sales\/data: cannot be applied: .*addons_delete/);
  expect((await plan(shop())).lines).toContainEqual(refusal);
  expect((await plan([])).lines).toContainEqual(refusal);
  await apply(shop({ claim: true, greeting: 'again' }, { wait: false }));
  expect(await apply([], ['PersistentVolumeClaim/data'])).toEqual(['shop: chart: uninstalls it']);
  expect([await exists('pvc data -n sales'), await exists('namespace sales'), await helm('list -A -q')]).toEqual([
    false,
    true,
    '',
  ]);
});

test("a release that someone else installed is left alone, until it is taken over from a repository's chart", async () => {
  await helm('install shop shop -n sales --set greeting=theirs --server-side=false');
  expect((await plan([])).lines).toEqual([]);
  expect((await plan(shop())).lines).toEqual([expect.stringContaining('tsplay did not install this release')]);

  await helm('package shop -d repository');
  await helm('repo index repository');
  const port = await freePort();
  const server = serveFolder(join(folder, 'repository'), port);
  const declared = shop({ greeting: 'ours' }, { repo: `http://127.0.0.1:${port}`, version: '1.0.0', take_over: true });
  await plan(declared).finally(() => server.close());
  await apply(declared);
  expect(await greeting()).toBe('ours');
});
