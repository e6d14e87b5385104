import { expect, test } from 'vitest';
import { planReset } from '../../../src/cluster/upkeep/reset/plan.js';

const holding = (caHash: string | null, more = {}) => ({
  ...{ caHash, holdsSomething: caHash !== null, other: '', hasExternalEtcd: false },
  folders: { cert_dir: '', etcd_dir: '' },
  ...more,
});
const plan = (held: object) => planReset(new Map(Object.entries(held)), ['cp'], ['cp', 'worker']);

test('the summary says whose data goes, and who is left behind', () => {
  const { refusals, summary } = plan({ cp: holding('a', { folders: { etcd_dir: '/var/lib/etcd' } }) });
  expect([refusals, summary.join('\n')]).toEqual([
    [],
    expect.stringMatching(/cp {2}loses etcd's data.*\nworker {2}is not in this run/),
  ]);
  expect(plan({ cp: holding('a', { hasExternalEtcd: true }) }).summary.join()).toContain(
    'external etcd keeps its data',
  );
});

test('blank hosts need no question, and one whose reset was cut off does', () => {
  expect(plan({ cp: holding(null), worker: holding(null) })).toEqual({ refusals: [], summary: [] });
  expect(plan({ cp: holding(null, { holdsSomething: true }), worker: holding(null) }).summary[0]).toMatch(/^cp /);
});

test.each([
  [{ cp: holding('a'), worker: holding('b') }, 'worker is a node of another cluster than cp'],
  [{ cp: holding(null), worker: holding('b') }, 'no telling whose node worker is'],
  [{ worker: holding('a') }, 'remove-node.yaml'],
  [{ cp: holding('a'), worker: holding(null, { other: 'k3s' }) }, 'another distribution'],
])("a host that may be another cluster's stops the run (%#)", (held, why) => {
  expect(plan(held).refusals).toEqual([expect.stringContaining(why)]);
});
