import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startTsplay, tsplay } from '../support/cli.js';
import { playOf, project } from '../support/play.js';
import { eventually } from '../support/remote.js';

const RUN = ['run', 'play.yaml', '--templating', 'jinja'];
const STACK = /^\s+at .*:\d+:\d+\)?$/m;
const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));

describe('with half a gigabyte of memory', () => {
  const multiplying = ['a0: [x]', ...times(11, (n) => `a${n + 1}: [${times(9, () => `"{{ a${n} }}"`)}]`)].join('\n');
  const aliases = `s: &s ${'x'.repeat(1e6)}\nl: [${times(5000, () => '*s')}]`;
  const doubling = Object.fromEntries(
    times(31, (n) => [`f${n}.yaml`, n < 30 ? `- import_tasks: f${n + 1}.yaml\n`.repeat(2) : '[]']),
  );
  const deep = { 'deep.json': '['.repeat(20_000) + ']'.repeat(20_000) };
  const DEEP = '- { command: cat deep.json, register: r }\n';

  test.each([
    [
      'variables that multiply',
      '- debug: { var: a11 }',
      { 'group_vars/all.yaml': multiplying },
      /more than 5,000,000 values/,
    ],
    [
      'a fact that doubles',
      '- { set_fact: { a: "{{ [a, a] }}" }, loop: "{{ range(40) }}", vars: { a: x } }',
      {},
      /more than 5,000,000 values/,
    ],
    [
      'copies of a long text',
      '- debug: { var: l }',
      { 'group_vars/all.yaml': `s: ${'x'.repeat(1e6)}\nl: [${times(300, () => '"{{ s }}"')}]` },
      /more than 256 MiB of text/,
    ],
    ['aliases of a long text', '- debug: { var: l }', { 'group_vars/all.yaml': aliases }, /aliases expand this file/],
    ['imports that double', '- import_tasks: f0.yaml', doubling, /more than 20,000 files/],
    ['deep JSON from a host', `${DEEP}- debug: { msg: "{{ r.stdout | from_json }}" }`, deep, /nested/],
    ['deep JSON in an expression', `${DEEP}- debug: { var: r.stdout | from_json }`, deep, /nested/],
  ])('%s is refused by name', async (_, tasks, files, cause) => {
    const { dir } = project(playOf(tasks), { files });
    const { code, stdout, stderr } = await tsplay(RUN, { cwd: dir, env: { NODE_OPTIONS: '--max-old-space-size=512' } });
    expect([0, 1, 2]).toContain(code);
    expect(stdout + stderr).toMatch(cause);
    expect(stdout + stderr).not.toMatch(STACK);
  });
});

test('a working folder that is gone is named as the cause', () => {
  const { dir } = project(playOf('- debug:'));
  const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"';
  const args = ['-c', script, 'sh', process.execPath, process.env.TSPLAY_TEST_CLI, 'run', `${dir}/play.yaml`];
  const { status, stderr } = spawnSync('sh', args, { cwd: dir, encoding: 'utf8' });
  expect([status, stderr]).toEqual([1, expect.stringContaining('the working folder no longer exists')]);
  expect(stderr).not.toMatch(STACK);
});

test
  .runIf(existsSync('/dev/full'))
  .each([[RUN], [[...RUN, '--output', 'json']], [['inventory', '--list']], [['--help']], [['--version']]])(
  '%s does not exit with 0 if its output is lost',
  (args) => {
    const full = openSync('/dev/full', 'w');
    const { status, stderr } = spawnSync(process.execPath, [process.env.TSPLAY_TEST_CLI, ...args], {
      cwd: project(playOf('- debug:')).dir,
      stdio: ['ignore', full, 'pipe'],
      encoding: 'utf8',
    });
    closeSync(full);
    expect([status, stderr]).toEqual([2, expect.stringContaining('the output could not be written')]);
  },
);

test.each(['text', 'json'])(
  'a run whose %s output has no reader goes on to its end, and exits with 2',
  async (output) => {
    const { dir, read } = project(playOf('- debug:\n- copy: { content: x, dest: ended }'));
    const { child, done } = startTsplay([...RUN, '--output', output], { cwd: dir });
    child.stdout.destroy();
    const { code, stderr } = await done;
    expect([code, read('ended')]).toEqual([2, 'x']);
    expect(stderr).not.toMatch(/error/i);
  },
);

test.each(
  Object.entries({
    'a regular expression': `- debug: { msg: "{{ ('a' * 60 ~ '!') is match('^(a+)+$') }}" }`,
    'a lookup': `- debug: { msg: "{{ lookup('pipe', 'while kill -0 $PPID; do sleep 0.1; done') }}" }`,
    'a loop that needs no host': '- { set_fact: { a: "{{ range(100000) | sum }}" }, loop: "{{ range(100000) }}" }',
  }),
)('signals end a run that is busy with %s', async (_, task) => {
  const { dir, read } = project(playOf(`- copy: { content: x, dest: began }\n${task}`));
  const { child, done } = startTsplay(RUN, { cwd: dir });
  await eventually(() => read('began'));
  // Until the task has had time to begin, one signal would be enough.
  const signals = setInterval(() => child.kill('SIGTERM'), 1000);
  const { code } = await done.finally(() => clearInterval(signals));
  expect([130, 'SIGKILL']).toContain(code ?? child.signalCode);
});

test('the thread that watches for those signals prints nothing', async () => {
  const { dir } = project(playOf(`- debug: { msg: "{{ 'a' is match('a+') }}" }\n- command: sleep 2`));
  const { code, stderr } = await tsplay([...RUN, '--output', 'json'], { cwd: dir });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
});

test('a very long line of a failed command is cut, except under -v', async () => {
  const { dir } = project(playOf(`- shell: seq 100000 | tr '\\n' ' '; false`));
  const [short, whole] = [await tsplay(RUN, { cwd: dir }), await tsplay([...RUN, '-v'], { cwd: dir })];
  expect(short.stdout).toMatch(/1 2 3 .* characters left out .* 99999 100000/);
  expect([short.stdout.length < 10_000, whole.stdout.includes(' 50000 ')]).toEqual([true, true]);
});

test('a timeout of years does not fire at once', async () => {
  expect((await project(playOf('- { command: sleep 0.2, timeout: 99999999 }')).play()).exitCode).toBe(0);
});

test.each([
  [
    'a role whose tasks file is misnamed',
    '- import_role: { name: r }',
    { 'roles/r/tasks/Main.yml': '- debug:' },
    /has no tasks\/main.yaml/,
  ],
  [
    'a Jinja comment in a Handlebars file',
    '- template: { src: a.conf, dest: "{{ dir }}/out" }',
    { 'a.conf': '{# note #}' },
    /Jinja comment/,
  ],
  [
    'run_once with a condition for a later host',
    `- { debug: , run_once: true, when: "inventory_hostname == 'h2'" }`,
    {},
    /holds on h2/,
  ],
])('%s gets a warning', async (_, tasks, files, warning) => {
  expect((await project(playOf(tasks), { hosts: 2, files }).play()).said).toMatch(warning);
});
