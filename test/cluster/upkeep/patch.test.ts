import { expect, test, vi } from 'vitest';
import { cordonOf, notBackBecause } from '../../../src/cluster/upkeep/patch/node.js';
import { planPatch } from '../../../src/cluster/upkeep/patch/plan.js';
import { quorumObjection } from '../../../src/cluster/upkeep/patch/quorum.js';
import { installedSinceBoot } from '../../../src/cluster/upkeep/patch/survey.js';
import { planCreated } from '../created.js';
import { planMember, RECORDED_AT } from '../situation.js';

vi.setSystemTime(RECORDED_AT);

const worker = planMember().situation;
const updates = [{ name: 'tool', version: '2' }];
const plan = (survey = {}, situation = worker, patch_reboot = 'if_needed') =>
  planPatch(
    situation,
    { held: [], updates: [], leftOut: [], interrupted: false, awaitsBoot: [], ...survey },
    { patch_reboot },
    false,
  );

test('a node has a turn only if it has work, and the only node is not drained', () => {
  expect(plan().plan.turn).toBe('none');
  expect(plan({ updates }).plan).toMatchObject({ turn: 'workers', drain: true, reboot: false });
  expect(plan({ updates }, planCreated().situation).plan).toMatchObject({ turn: 'control_plane', drain: false });
});

test('one that a run left goes first, though it has nothing to update', () => {
  const upkeep = { patchMarker: { rc: 0, out: 'version: 1\n', err: '' } };
  expect(plan({}, { ...worker, host: { ...worker.host, upkeep } }).plan).toMatchObject({
    turn: 'unfinished',
    drain: false,
  });
});

test('a reboot that is needed and forbidden is told', () => {
  const { plan: steps, warnings } = plan({ awaitsBoot: ['libc6'] }, worker, 'never');
  expect([steps.turn, warnings]).toEqual(['none', [expect.stringContaining('needs a reboot (libc6)')]]);
  const installed = [
    ['linux-image-6', 20],
    ['libc6', 5],
    ['tool', 20],
  ].map(([name, installedAt]) => ({ name, installedAt }));
  expect(installedSinceBoot(installed, 10, 30)).toEqual(['linux-image-6']);
});

test('a node that is not Ready is not patched', () => {
  const membership = { ...worker.membership, node: { ...worker.membership.node, ready: false } };
  expect(plan({ updates }, { ...worker, membership }).refusals).toEqual([expect.stringContaining('is not Ready')]);
});

test("only a cordon that is the patch run's alone is lifted", () => {
  const cordonedBy = (...managers: string[]) => ({
    spec: { unschedulable: true },
    metadata: {
      managedFields: managers.map((manager) => ({ manager, fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } })),
    },
  });
  const nodes = [
    {},
    cordonedBy('tsplay-patch'),
    cordonedBy('kubectl'),
    cordonedBy('tsplay-patch', 'kured'),
    cordonedBy(),
  ];
  expect(nodes.map(cordonOf)).toEqual(['none', 'ours', 'theirs', 'theirs', 'theirs']);
});

test('Ready from before the reboot does not count', () => {
  const node = { status: { nodeInfo: { bootID: 'old' }, conditions: [{ type: 'Ready', status: 'True' }] } };
  expect(notBackBecause(node, {}, { bootId: 'new', now: 0 })).toContain('has not reported since');
});

test('a host of etcd waits while another member is down', () => {
  const voters = (third: boolean) => [true, true, third].map((healthy, index) => ({ name: `cp${index}`, healthy }));
  const [sound, sick] = [voters(true), voters(false)];
  expect([quorumObjection(sound, sound[0], true), quorumObjection(sick, sick[2], true)]).toEqual([
    undefined,
    undefined,
  ]);
  for (const own of [sick[0], undefined]) expect(quorumObjection(sick, own, true)).toContain('cp2 cannot serve');
});
