import { expect, test } from 'vitest';
import { playOf, project } from '../support/play.js';

const failOn = (...hosts) => `{ name: risky, fail: , when: 'inventory_hostname in ${JSON.stringify(hosts)}' }`;
const ran = ({ tasks }, name) =>
  tasks.filter((task) => task.task === name && task.status === 'ok').map(({ host }) => host);
const NEXT_PLAY = '- { hosts: all, gather_facts: false, tasks: [{ name: later, debug: }] }';

test('a failed host stops, in later plays too, and the others go on', async () => {
  const result = await project(
    playOf(`- ${failOn('h1')}\n- { name: next, debug: { var: ansible_play_hosts } }`) + NEXT_PLAY,
    { hosts: 2 },
  ).play();
  expect([result.exitCode, ran(result, 'next'), ran(result, 'later')]).toEqual([2, ['h2'], ['h2']]);
  expect(result.task('next').result.ansible_play_hosts).toEqual(['h2']);
  expect(result.recap.hosts.h1).toEqual({ ok: 0, changed: 0, skipped: 0, failed: 1, unreachable: 0 });
});

test('ignored and rescued failures are shown, and do not fail the run', async () => {
  const { exitCode, recap, tasks } = await project(
    playOf(
      '- { fail: , ignore_errors: true }\n- block: [{ name: bad, fail: msg=why }]\n  rescue: [debug: "msg=\'{{ ansible_failed_task.name }}: {{ ansible_failed_result.msg }}\'"]',
    ),
  ).play();
  expect(tasks).toMatchObject([
    { status: 'failed', ignored: true },
    { status: 'failed', rescued: true },
    { result: { msg: 'bad: why' } },
  ]);
  expect([exitCode, recap.hosts.h1.failed, recap.stats.h1]).toMatchObject([0, 0, { ignored: 1, rescued: 1 }]);
});

test('a failure in rescue runs always, and reaches the outer rescue', async () => {
  const { of, exitCode } = await project(
    playOf(`
- block:
    - block: [{ name: a, fail: }]
      rescue: [{ name: b, fail: }, { name: never, debug: }]
      always: [{ name: c, debug: }]
    - { name: never, debug: }
  rescue: [{ name: d, debug: }]`),
  ).play();
  expect([exitCode, of('h1')]).toEqual([0, ['a failed', 'b failed', 'c ok', 'd ok']]);
});

test('any_errors_fatal finishes the task, stops everyone, and says who was left', async () => {
  const result = await project(
    playOf(`- ${failOn('h1')}\n- { name: next, debug: }`, 'any_errors_fatal: true') + NEXT_PLAY,
    { hosts: 3 },
  ).play({ forks: 1 });
  expect(result.tasks.map(({ task }) => task)).toEqual(['risky', 'risky', 'risky']);
  expect([result.exitCode, result.recap.unfinished]).toEqual([2, ['h2', 'h3']]);
  expect(result.said).toMatch(/did not finish on h2, h3: h1 failed, and any_errors_fatal/);
});

test('a fatal failure in a throttled block keeps the queue out', async () => {
  const result = await project(
    playOf(`- { throttle: 1, any_errors_fatal: true, block: [{ name: in, debug: }, ${failOn('h2')}] }`),
    { hosts: 4 },
  ).play();
  expect(ran(result, 'in')).toEqual(['h1', 'h2']);
});

test.each([
  [25, ['h2', 'h3', 'h4']],
  [24, []],
])('max_fail_percentage %i must be exceeded', async (percent, survivors) => {
  const result = await project(
    playOf(`- ${failOn('h1')}\n- { name: next, debug: }`, `max_fail_percentage: ${percent}`),
    { hosts: 4 },
  ).play();
  expect(ran(result, 'next')).toEqual(survivors);
});

test('serial makes batches, and a batch that fails whole ends the run', async () => {
  const { play } = project(playOf(`- ${failOn('h2', 'h3')}`, 'serial: [1, "40%"]'), { hosts: 5 });
  const { events, recap } = await play();
  expect(events.filter(({ type }) => type === 'play').map(({ hosts }) => hosts)).toEqual([['h1'], ['h2', 'h3']]);
  expect(recap.unfinished).toEqual(['h4', 'h5']);
});

test.each(['linear', 'free'])('run_once under %s shares its result, and its failure', async (strategy) => {
  const tasks = `
- { shell: 'echo x >> {{ dir }}/log; echo {{ inventory_hostname }}', run_once: true, register: r }
- { name: see, debug: { var: r.stdout } }
- { fail: , run_once: true }
- { name: next, debug: }`;
  const { play, lines } = project(playOf(tasks, `strategy: ${strategy}`), { hosts: 3 });
  const result = await play();
  expect(lines('log')).toEqual(['x']);
  expect(result.tasks.filter(({ task }) => task === 'see').map((task) => task.result['r.stdout'])).toEqual([
    'h1',
    'h1',
    'h1',
  ]);
  expect([result.exitCode, ran(result, 'next')]).toEqual([2, []]);
});

test('timeout ends the command and fails the task', async () => {
  const { tasks } = await project(playOf('- { command: sleep 600, timeout: 0.3 }')).play();
  expect(tasks).toMatchObject([{ status: 'failed', reason: expect.stringMatching(/timed out after 0.3 s/) }]);
});

test('until tries again, and says so when it gives up', async () => {
  const retry = (goal) =>
    `- { shell: 'echo x >> {{ dir }}/log; wc -l < {{ dir }}/log', register: r, until: r.stdout | int >= ${goal}, retries: 2, delay: 0 }`;
  const { tasks } = await project(playOf(`${retry(3)}\n${retry(99)}`)).play({ verbosity: 1 });
  expect(tasks).toMatchObject([
    { status: 'changed', result: { attempts: 3 } },
    { status: 'failed', result: { stdout: '6' }, reason: expect.stringMatching(/after 3 tries/) },
  ]);
});

test('an unreachable host exits 4 while the others go on, unless it is ignored', async () => {
  const files = { 'host_vars/h1.yaml': '{ ansible_connection: ssh, ansible_host: 127.0.0.1, ansible_port: 1 }' };
  const { play } = project(
    playOf('- { name: a, ping: , ignore_unreachable: "{{ lenient }}" }\n- { name: next, debug: }'),
    { hosts: 2, files },
  );
  const strict = await play({ extraVars: ['lenient=no'] });
  expect([strict.exitCode, strict.of('h1'), strict.of('h2')]).toEqual([4, ['a unreachable'], ['a ok', 'next ok']]);
  const lenient = await play({ extraVars: ['lenient=yes'] });
  expect([lenient.exitCode, lenient.of('h1')]).toEqual([0, ['a unreachable', 'next ok']]);
});

test('end_host and end_play end quietly', async () => {
  const tasks =
    '- { meta: end_host, when: inventory_hostname == "h1" }\n- { name: a, debug: }\n- meta: end_play\n- { name: b, debug: }';
  const result = await project(playOf(tasks) + NEXT_PLAY, { hosts: 2 }).play();
  expect([result.exitCode, ran(result, 'a'), ran(result, 'b'), ran(result, 'later')]).toEqual([
    0,
    ['h2'],
    [],
    ['h1', 'h2'],
  ]);
});
