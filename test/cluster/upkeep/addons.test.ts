// The lab's addons-api has the same decisions against a real API server, with Helm.
import { expect, test } from 'vitest';
import { changedPaths, idOf, objectsIn, refOf } from '../../../src/cluster/upkeep/addons/objects.js';
import { planAddons } from '../../../src/cluster/upkeep/addons/plan.js';
import { recordIn, recordText } from '../../../src/cluster/upkeep/addons/record.js';
import { NO_CLUSTER } from '../../../src/cluster/upkeep/addons/survey.js';
import { tsplay, workspace } from '../../support/cli.js';

const object = (kind: string, name: string, annotations: object = { 'tsplay/addon': 'a' }) => ({
  ...{ apiVersion: 'v1', kind },
  metadata: { name, namespace: 'default', annotations },
});
const [map, claim] = [object('ConfigMap', 'm'), object('PersistentVolumeClaim', 'c')];
const identity = { name: 'a', namespace: 'default', kind: 'manifest' };
const recorded = (objects: object[], made = true) => [
  { ...identity, finished: true, ignored: '', objects: objects.map((each) => ({ ...refOf(each), made })) },
];

function plan(declared: object[], record: object[], live: object[], more = {}) {
  const [turn] = planAddons({
    ...{ ...NO_CLUSTER, host: 'cp', mayDelete: [], prunes: true, changes: new Map(), rejections: new Map(), record },
    addons: declared.length > 0 ? [{ ...identity, objects: declared, ignore: [] }] : [],
    live: new Map(live.map((each) => [idOf(refOf(each), new Map()), each])),
    ...more,
  });
  return { ...turn, deletes: turn?.deletes.map(({ name }) => name), actions: turn?.rows.map(({ action }) => action) };
}

test('an add-on shows when it is added, changed and taken out', () => {
  expect(plan([map], recorded([map]), [map]).actions).toEqual([]);
  expect(plan([map], [], []).actions).toEqual(['creates them']);
  const changes = new Map([[idOf(refOf(map), new Map()), ['data.a']]]);
  expect(plan([map], recorded([map]), [map], { changes }).actions).toEqual(['changes data.a']);
  expect(plan([], recorded([map]), [map])).toMatchObject({ deletes: ['m'], after: null });
});

test('pruning takes only what tsplay made and still owns, and a claim only when told', () => {
  expect(plan([], recorded([map], false), [map]).deletes).toEqual([]);
  expect(plan([], recorded([map]), [object('ConfigMap', 'm', {})]).deletes).toEqual([]);
  const both = [[], recorded([map, claim]), [map, claim]] as const;
  expect(plan(...both)).toMatchObject({ deletes: ['m'], after: { objects: [{ name: 'c' }] } });
  expect(plan(...both, { mayDelete: ['PersistentVolumeClaim/c'] }).deletes).toEqual(['c', 'm']);
});

test('create-cluster prunes nothing, and forgets nothing', () => {
  const turn = plan([claim], recorded([map, claim]), [map, claim], { prunes: false });
  expect([turn.deletes, turn.after?.objects.length]).toEqual([[], 2]);
});

test('an object is in the record before it is made, and one that was there is not taken for made', () => {
  expect(plan([map, claim], [], [claim]).during).toMatchObject({
    finished: false,
    objects: [{ made: true }, { made: false }],
  });
});

test('the record is read back, and one of a later format is an error', () => {
  expect(recordIn(recordText(recorded([map])))).toEqual(recorded([map]));
  expect(() => recordIn('{"version": 2, "addons": []}')).toThrow('format 1');
});

test("the API server's own bookkeeping is no difference", () => {
  const at = (n: number) => ({ metadata: { resourceVersion: n, generation: n }, status: n, spec: [{ a: 1, b: n }] });
  expect(changedPaths(at(1), at(2))).toEqual(['spec[0].b']);
});

test('a manifest is read as kubectl reads it', () => {
  const text =
    'apiVersion: v1\nkind: A\nmetadata: { name: a }\nspec: { mode: 0644, day: 2027-01-01, text: "{{ a }}", on: yes }\n---\n';
  expect(objectsIn(text, 'a.yaml', 'n')).toMatchObject([
    { metadata: { namespace: 'n' }, spec: { mode: 420, day: '2027-01-01', text: '{{ a }}' } },
  ]);
});

test('every fault of the add-ons is listed with its place, before any connection', async () => {
  const check = (addons: string) => {
    const cwd = workspace({
      'inventory.yaml': `kube_control_plane:\n  hosts: { 192.0.2.11: }\n  vars:\n    addons:\n${addons}`,
      'empty.yaml': '# Nothing.\n',
      'half.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n---\nkind: Secret\n',
    });
    return tsplay(['run', 'playbooks/plan.yaml', '-i', 'inventory.yaml', '--syntax-check'], { cwd });
  };
  const settings = await check(`      - { name: a, manifest: missing.yaml, values: {a: b} }
      - { name: a, chart: cilium }
      - { name: b, chart: "oci://a.test/b" }\n`);
  expect(settings.code).toBe(1);
  for (const fault of [
    'inventory.yaml:5:',
    'no such file',
    'without "chart"',
    'gives a again',
    'needs "repo"',
    'needs "version"',
  ])
    expect(settings.stderr).toContain(fault);
  const files = await check('      - { name: a, manifest: empty.yaml }\n      - { name: b, manifest: half.yaml }\n');
  expect([files.code, files.stderr]).toEqual([
    1,
    expect.stringMatching(/empty.yaml:1:1.*holds no object.*half.yaml:5:1.*has no apiVersion or metadata.name/s),
  ]);
});
