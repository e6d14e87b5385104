import { expect, test } from 'vitest';
import { planRestore, revisionBump } from '../../../../src/cluster/upkeep/backup/restore.js';
import { answers, backupWith, HEADER, nodesJson } from './archives.js';

const PLANES = ['node1', 'node2', 'node3'];
const addressOf = (name: string): string => `10.77.0.1${name.at(-1)}`;
const nodes = Object.fromEntries([...PLANES, 'node4'].map((name) => [name, addressOf(name)]));
const backup = await backupWith({
  'cluster/nodes.json': nodesJson(nodes, PLANES),
  'tsplay-backup': HEADER.replace('3.4.16', '3.6.4'),
});

const blank = (host: string) => ({
  ...{ host, name: host, address: addressOf(host), isControlPlane: PLANES.includes(host), caHash: null, node: null },
  ...{ kubeletVersion: '', holdsSomething: false, hasManifests: false, dataDir: '/var/lib/etcd', hasData: false },
  plane: null,
});
const member = (host: string, more = {}, fit = {}) => ({
  ...blank(host),
  ...{ caHash: backup.cluster.caHash, node: host, kubeletVersion: '1.33.4', holdsSomething: true },
  ...(PLANES.includes(host) && {
    ...{ hasManifests: true, hasData: true },
    plane: { member: host, peerUrl: `https://${addressOf(host)}:2380`, fit: { ...backup.fit, ...fit } },
  }),
  ...more,
});

function plan(holdings, more = {}) {
  const usual = { backup, controlPlane: PLANES, workers: ['node4'], version: '', hostsEntries: {}, serving: [] };
  const found = planRestore({ ...usual, holdings, now: new Date('2027-01-01'), ...more });
  return { ...found, parts: [...found.turns.values()].map(({ part }) => part) };
}

const all = [...PLANES, 'node4'];

test('a whole cluster restores every member into one new etcd, whose revision does not go back', () => {
  const { parts, turns, refusals, deleted } = plan(all.map((host) => member(host)));
  expect([parts, refusals, deleted]).toEqual([['restores', 'restores', 'restores', 'stays'], [], []]);
  const peers = PLANES.map((host) => `${host}=https://${addressOf(host)}:2380`).join(',');
  expect(turns.get('node2')?.command).toEqual(
    expect.arrayContaining(['--name=node2', `--initial-cluster=${peers}`, '--mark-compacted']),
  );
  const after = (revision: number, day: string) => revision + revisionBump({ revision }, new Date(day));
  expect(after(5, '2027-01-02')).toBeGreaterThan(after(900_000, '2027-01-01'));
});

test('on blank hosts one founds, and the others join in place of their old Nodes', () => {
  const { parts, deleted, refusals } = plan(all.map(blank));
  expect([parts, deleted, refusals]).toEqual([['founds', 'joins', 'joins', 'joins'], ['node2', 'node3', 'node4'], []]);
});

test("a cluster with tsplay's own endpoint is restored onto hosts of any address", async () => {
  const own = await backupWith({
    'cluster/nodes.json': nodesJson(nodes, PLANES),
    'cluster/server': 'server: https://127.0.64.43:6443\n',
    'cluster/configmaps.json': answers.settings.out.replaceAll('10.77.0.11:6443', '127.0.64.43:6443'),
  });
  const { parts, refusals } = plan([blank('node2'), blank('node3')], { backup: own, controlPlane: ['node2', 'node3'] });
  expect([parts, refusals]).toEqual([['founds', 'joins'], []]);
});

test.each([
  [member('node2', {}, { image: 'a.test/kube-apiserver:v1.34.0' }), 'it runs a.test'],
  [member('node2', {}, { encryption: 'other' }), 'other keys for encryption'],
  [member('node2', { kubeletVersion: '1.34.0' }), 'its kubelet is of 1.34.0'],
  [member('node2', { node: 'newer' }), 'it joined after the backup'],
])('a host that no longer fits is reset, and the operator is told why (%#)', (misfit, why) => {
  const { parts, summary } = plan([member('node1'), misfit, member('node3')]);
  expect([parts, summary.join('\n')]).toEqual([['restores', 'joins', 'restores'], expect.stringContaining(why)]);
});

test.each([
  [[member('node1'), member('node2', { caHash: 'other' }), member('node3')], {}, 'another cluster than node2'],
  [[member('node1'), member('node2')], {}, 'node3 cannot be read'],
  [
    PLANES.map((host) => member(host)),
    { serving: [{ name: 'fifth', peerUrl: 'https://10.77.0.15:2380' }] },
    'fifth serves',
  ],
  [[{ ...blank('node1'), hasData: true }, blank('node2'), blank('node3')], {}, "is not this cluster's"],
  [[blank('node2'), blank('node3')], { controlPlane: ['node2', 'node3'] }, 'leads to 10.77.0.11'],
  [PLANES.map(blank), { version: '1.34.3' }, '-e kubernetes_version=1.33.4'],
])('a restore is refused (%#)', (holdings, more, why) => {
  expect(plan(holdings, more).refusals).toEqual([expect.stringContaining(why)]);
});
