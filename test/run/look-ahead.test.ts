import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { playOf, project } from '../support/play.js';
import { remoteProject } from '../support/remote.js';
import { startSshd } from '../support/sshd.js';

const sshd = await startSshd({ hosts: 1 });
afterAll(() => sshd.stop());

const copies = (count, more = '') =>
  Array.from({ length: count }, (_, n) => `- { ${more} copy: { content: "${n}", dest: "{{ dir }}/f${n}" } }`).join(
    '\n',
  );

async function convergedTrips(tasks, options = {}) {
  const { play } = remoteProject(playOf(tasks), [sshd.hostVars(1)]);
  await play();
  const { recap } = await play(options);
  expect(recap.hosts.h1.changed).toBe(0);
  return recap.stats.h1.roundTrips;
}

test('a converged task costs one round trip, and with look-ahead a whole role costs a few', async () => {
  expect(await convergedTrips(copies(12), { lookAhead: false })).toBe(12);
  expect(await convergedTrips(copies(60))).toBeLessThanOrEqual(2);
});

test('a converged loop costs one round trip, and so do parallel branches', async () => {
  expect(
    await convergedTrips(
      `- { copy: { content: x, dest: "{{ dir }}/{{ item }}" }, loop: '{{ expr "range(50) | list" }}' }`,
    ),
  ).toBe(1);
  expect(await convergedTrips(copies(6, 'needs: [],'), { lookAhead: false })).toBe(1);
});

test('a task that stays on the controller costs none', async () => {
  expect(await convergedTrips('- debug:\n- set_fact: { a: 1 }\n- assert: { that: a == 1 }')).toBe(0);
});

test('a lookup with side effects runs once, at its turn', async () => {
  const { play, lines } = project(
    playOf(
      `${copies(1)}\n- copy: { content: '{{ lookup "pipe" (concat "echo x >> " dir "/log") }}', dest: "{{ dir }}/out" }`,
    ),
  );
  await play();
  expect(lines('log')).toEqual(['x']);
});

// Few paths and few contents, so that tasks keep undoing and depending on each other.
const path = fc.constantFrom('a', 'b').map((name) => `{{ dir }}/w/${name}`);
const word = fc.constantFrom('one', 'two', '{{ inventory_hostname }}', '{{ default seen.stat.exists "unseen" }}');
const action = fc.oneof(
  fc.record({ copy: fc.record({ dest: path, content: word }) }),
  fc.record({ lineinfile: fc.record({ path, line: word, create: fc.constant(true) }) }),
  fc.record({
    file: fc.record({ path, state: fc.constantFrom('absent', 'file'), mode: fc.constantFrom('0600', '0644') }),
  }),
  fc.record({ stat: fc.record({ path }), register: fc.constant('seen') }),
  fc.record({
    shell: fc.tuple(word, path).map(([text, file]) => `printf %s ${text} > ${file}`),
    changed_when: fc.boolean(),
  }),
  fc.record({
    copy: fc.record({ dest: path, content: fc.constant('{{ item }}') }),
    loop: fc.array(word, { minLength: 1, maxLength: 3 }),
  }),
);
// Both hosts are this machine, so each also changes the other's files.
const condition = fc.constantFrom(
  true,
  true,
  'inventory_hostname == "h1"',
  'inventory_hostname == "h2"',
  'seen.stat.exists | default(false)',
);

test('results and files are the same with look-ahead on and off', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(action, condition), { minLength: 4, maxLength: 9 }), async (steps) => {
      const tasks = steps.map(([task, when]) => ({ ...JSON.parse(JSON.stringify(task)), when, ignore_errors: true }));
      const outcome = async (lookAhead) => {
        const playbook = JSON.stringify([{ hosts: 'all', gather_facts: false, vars: { seen: {} }, tasks }]);
        const { dir, play } = project(playbook, { hosts: 2, files: { 'w/a': 'one' } });
        const runs = [await play({ lookAhead, forks: 1 }), await play({ lookAhead, forks: 1 })];
        const files = readdirSync(join(dir, 'w')).map((name) => [
          name,
          readFileSync(join(dir, 'w', name), 'utf8'),
          statSync(join(dir, 'w', name)).mode,
        ]);
        return {
          files,
          statuses: runs.flatMap((run) =>
            run.tasks.map(({ host, status, items }) => [host, status, items?.map((item) => item.status)]),
          ),
        };
      };
      expect(await outcome(true)).toEqual(await outcome(false));
    }),
    { seed: 9, numRuns: Number(process.env.TSPLAY_PROPERTY_RUNS ?? 15) },
  );
});
