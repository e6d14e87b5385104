import { expect, test } from 'vitest';
import { playOf, project } from '../support/play.js';

const faultsOf = (tasks, files = {}, more = '') => project(playOf(tasks, more), { files }).faults();

test('a cycle is printed', async () => {
  expect(
    await faultsOf('- { id: a, needs: [c], debug: }\n- { id: b, needs: [a], debug: }\n- { id: c, needs: [b], debug: }'),
  ).toEqual([expect.stringMatching(/^play.yaml:4:\d+ .*cycle: (a -> c -> b -> a|c -> b -> a -> c|b -> a -> c -> b)/)]);
});

test.each([
  ['a step that needs itself', '- { id: a, needs: [a], debug: }'],
  ['a step that needs a later one in written order', '- { needs: [b], debug: }\n- { id: b, debug: }'],
  ['a step that needs its own block', '- id: a\n  block:\n    - { needs: [a], debug: }'],
  ['a body that needs its rescue', '- block: [{ needs: [r], debug: }]\n  rescue: [{ id: r, needs: [], debug: }]'],
])('%s is a cycle', async (_, tasks) => {
  expect(await faultsOf(tasks)).toEqual([expect.stringMatching(/cycle/)]);
});

test('unknown and duplicate ids have positions', async () => {
  expect(await faultsOf('- { id: dirs, debug: }\n- { id: dirs, debug: }\n- { needs: [dris], debug: }')).toEqual([
    expect.stringMatching(/^play.yaml:5:11 the id "dirs" is used twice/),
    expect.stringMatching(/^play.yaml:6:15 .*unknown id "dris" \| Did you mean "dirs"/),
  ]);
});

test('an include may ask about a fact that it sets itself', async () => {
  const files = { 'once.yaml': '- set_fact: { done: true }' };
  expect(await faultsOf('- { include_tasks: once.yaml, when: done is not defined }', files)).toEqual([]);
});

test('each role has ids of its own', async () => {
  const tasks = '- { id: a, debug: }\n- { needs: [a], debug: }';
  const files = { 'roles/x/tasks/main.yaml': tasks, 'roles/y/tasks/main.yaml': tasks };
  expect(await faultsOf('- debug:', files, 'roles: [x, y]')).toEqual([]);
  expect(await faultsOf('- { needs: [a], debug: }', files, 'roles: [x, y]')).toEqual([
    expect.stringMatching(/several roles/),
  ]);
});

test.each([
  [
    'on another branch',
    '- { id: a, command: "true", register: r }\n- { needs: [], debug: { var: r } }',
    /Add "a" to this step's "needs"/,
  ],
  [
    'through its own vars',
    '- { command: "true", register: r }\n- { needs: [], debug: { var: v }, vars: { v: "{{ r.rc }}" } }',
    /"r" is read/,
  ],
  ['in a condition', '- { command: "true", register: r }\n- { needs: [], debug: , when: r is changed }', /"r" is read/],
  ['that is set later', '- { debug: { msg: "{{ r.rc }}" } }\n- { command: "true", register: r }', /Move that task/],
])('reading a result %s is refused', async (_, tasks, expected) => {
  expect(await faultsOf(tasks)).toEqual([expect.stringMatching(expected)]);
});

test.each([
  [
    'of a distant ancestor',
    '- { id: a, command: "true", register: r }\n- { id: b, needs: [a], debug: }\n- { needs: [b], debug: { var: r } }',
  ],
  [
    'from inside an earlier block',
    '- { id: a, block: [{ command: "true", register: r }] }\n- { needs: [a], debug: { var: r } }',
  ],
  ['of its own', '- { command: "true", register: r, changed_when: r.rc != 0 }'],
  ['only if it is defined', '- { debug: , when: r is defined }\n- { command: "true", register: r }'],
  ['that the inventory also sets', '- { debug: { var: dir } }\n- { command: "true", register: dir }'],
])('reading a result %s is sound', async (_, tasks) => {
  expect(await faultsOf(tasks)).toEqual([]);
});
