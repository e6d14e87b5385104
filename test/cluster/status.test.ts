import { expect, test } from 'vitest';
import { statusFrom, statusLines } from '../../src/cluster/status/status.js';
import { clusterOf } from './situation.js';

const cluster = clusterOf('two-nodes');
const now = new Date('2027-01-01T00:00:00Z');
const host = (node: string, more = {}) => ({
  node,
  kubelet: '',
  components: [],
  etcd: null,
  clock: now.getTime() / 1000,
  ...more,
  certificates: (more.certificates ?? []).map((each) => ({ loaded: true, obstacle: null, ...each })),
});
const statusWith = (first: object, second: object | string = host('node2'), more: object = {}) =>
  statusFrom({
    cluster,
    hosts: new Map([
      ['cp', host('node1', first)],
      ['worker', second],
    ]),
    ...more,
  });

test('a healthy cluster has no problem, and each node has its host', () => {
  const status = statusWith({ certificates: [{ file: '/a.crt', expires: '2027-06-01T00:00:00.000Z' }] });
  expect(status).toMatchObject({
    healthy: true,
    nodes: [
      { name: 'node1', host: 'cp', ready: true },
      { name: 'node2', host: 'worker' },
    ],
  });
  expect(statusLines(status).join('\n')).toMatch(
    /the first expires on 2027-06-01: \/a.crt on cp\n\nThe cluster is healthy.$/,
  );
});

test.each([
  [{ kubelet: 'stopped' }, 'cp kubelet stopped'],
  [{ components: [{ name: 'kube-scheduler', fault: 'missing' }] }, 'cp kube-scheduler missing'],
  [
    {
      etcd: [
        { name: 'node1', healthy: true },
        { name: 'gone', healthy: false },
      ],
    },
    'gone etcd member cannot serve',
  ],
  [{ certificates: [{ file: '/a.crt', expires: '2027-01-11T00:00:00.000Z' }] }, 'cp /a.crt expires in 10 days'],
  [{ certificates: [{ file: '/a.crt', expires: '2026-12-31T23:00:00.000Z' }] }, 'cp /a.crt has expired'],
  [
    { certificates: [{ file: '/a.crt', expires: '2027-01-11T00:00:00.000Z', obstacle: '' }] },
    'cp /a.crt expires in 10 days; "tsplay apply" renews it',
  ],
  [
    { certificates: [{ file: '/a.crt', expires: '2028-01-01T00:00:00.000Z', loaded: false }] },
    'cp /a.crt is renewed, but its process has not loaded it',
  ],
])('%j is a problem', (first, expected) => {
  const { healthy, problems } = statusWith(first);
  expect([healthy, problems.map((each) => Object.values(each).join(' '))]).toEqual([false, [expected]]);
});

test('a node that is NotReady is a problem though the inventory lacks it, and so is a host that does not answer', () => {
  const nodes = [...cluster.nodes, { ...cluster.nodes[1], name: 'stray', ready: false }];
  expect(statusWith({}, 'it could not be reached', { cluster: { ...cluster, nodes } }).problems).toEqual([
    { host: 'worker', component: 'host', message: 'unknown: it could not be reached' },
    { host: 'stray', component: 'node', message: 'NotReady' },
  ]);
});
