import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';
import { jsonEvents, playOf, project } from '../support/play.js';
import { remoteProject } from '../support/remote.js';
import { makeKey, startSshd } from '../support/sshd.js';

const sshd = await startSshd({ hosts: 2 });
afterAll(() => sshd.stop());

const JSON_RUN = ['run', 'play.yaml', '--output', 'json'];
const WRITE = '- { name: write, copy: { content: x, dest: "{{ dir }}/{{ inventory_hostname }}" } }';

test('--version and --help', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await tsplay(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await tsplay(['--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('tsplay plan'),
  });
});

test('over SSH, JSON lines end in the recap, and --fail-on-change tells drift from none', async () => {
  const { dir, read } = remoteProject(playOf(`${WRITE}\n- { name: skip, debug: , when: 1 > 2 }`), [
    sshd.hostVars(1),
    sshd.hostVars(2),
  ]);
  expect((await tsplay([...JSON_RUN, '--check', '--fail-on-change'], { cwd: dir })).code).toBe(3);
  expect(read('h1')).toBeUndefined();
  const { code, stdout } = await tsplay(JSON_RUN, { cwd: dir });
  const { events, task } = jsonEvents(stdout);
  expect(task('write', 'h2')).toMatchObject({
    type: 'task',
    role: null,
    status: 'changed',
    durationMs: expect.any(Number),
  });
  expect(task('skip', 'h1')).toMatchObject({ status: 'skipped', reason: expect.stringContaining('1 > 2') });
  const counts = { ok: 0, changed: 1, skipped: 1, failed: 0, unreachable: 0 };
  expect([code, events.at(-1).type, events.at(-1).hosts]).toEqual([0, 'recap', { h1: counts, h2: counts }]);
  expect((await tsplay([...JSON_RUN, '--fail-on-change'], { cwd: dir })).code).toBe(0);
});

test('a changed host key fails that host, and the others go on', async () => {
  const keys = workspace();
  writeFileSync(join(keys, 'known'), `[127.0.1.1]:${sshd.port} ${makeKey(join(keys, 'other'))}\n`);
  const suspect = { ...sshd.hostVars(1), ansible_ssh_common_args: `-F /dev/null -o UserKnownHostsFile=${keys}/known` };
  const { exitCode, task } = await remoteProject(playOf(WRITE), [suspect, sshd.hostVars(2)]).play();
  expect([exitCode, task('write', 'h2').status]).toEqual([4, 'changed']);
  expect(task('write', 'h1')).toMatchObject({ status: 'unreachable', reason: expect.stringMatching(/key.*changed/is) });
});

test("a delegated task uses the delegate's connection and the host's variables, even outside --limit", async () => {
  const task = `- { shell: 'echo {{ inventory_hostname }} $SSH_CONNECTION > {{ dir }}/where', delegate_to: h2 }`;
  const { play, read } = remoteProject(playOf(task), [sshd.hostVars(1), sshd.hostVars(2)]);
  await play({ limit: 'h1' });
  expect(read('where')).toMatch(/^h1 \S+ \d+ 127\.0\.1\.2 /);
});

test.each([
  [['run', 'absent.yaml'], /there is no playbook "absent.yaml"/],
  [['run', 'add-node.yaml'], /Did you mean "playbooks\/add-node.yaml"/],
  [['run', 'play.yaml', '-l', 'h1,h9'], /--limit: no host or group matches "h9"/],
  [['run', 'play.yaml', '-l', '!h1'], /no host matches this playbook/],
  [['run', 'play.yaml', '-f', '0'], /at least 1/],
  [['run', 'play.yaml', '--shard', '3/2'], /I from 1 to N/],
  [['run', 'play.yaml', '--chek'], /Did you mean --check/],
  [['run', 'play.yaml', '-K'], /needs a terminal/],
  [['run', 'play.yaml', '--start-at-task', 'wrte'], /Did you mean "write"/],
])('%j is bad input', async (args, expected) => {
  const { dir, read } = project(playOf(WRITE));
  expect(await tsplay(args, { cwd: dir })).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(expected) });
  expect(read('h1')).toBeUndefined();
});

test('without an inventory only a play that asks for localhost runs', async () => {
  const cwd = workspace({
    'play.yaml': playOf('- debug:'),
    'local.yaml': playOf('- debug:').replace('all', 'localhost'),
  });
  expect(await tsplay(['run', 'play.yaml'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('tsplay init'),
  });
  expect((await tsplay(['run', 'local.yaml'], { cwd })).code).toBe(0);
});

test('--list-hosts, --list-tasks and --syntax-check run nothing; tags and --start-at-task choose tasks', async () => {
  const { dir, read, play } = project(
    playOf(`${WRITE}\n- { name: b, debug: , tags: [x] }\n- { name: c, debug: , tags: never }`),
    { hosts: 2 },
  );
  const { stdout } = await tsplay(['run', 'play.yaml', '--list-hosts', '--list-tasks', '--syntax-check', '-l', 'h2'], {
    cwd: dir,
  });
  expect(stdout).toBe('play: all\n  h2\nplay: all\n  write\n  b  [x]\nplay.yaml is sound\n');
  expect((await play({ startAtTask: 'b' })).of('h1')).toEqual(['b ok']);
  expect((await play({ tags: ['x', 'never'] })).of('h1')).toEqual(['b ok', 'c ok']);
  expect(read('h2')).toBeUndefined();
});

test('a templated tag is worked out for each host', async () => {
  const { play } = project(playOf('- { debug: , tags: ["only-{{ inventory_hostname }}"] }'), { hosts: 2 });
  expect((await play({ tags: ['only-h2'] })).tasks.map(({ host }) => host)).toEqual(['h2']);
});

test('shards cover every host once, stay put as the inventory grows, and their recaps merge', async () => {
  const shards = async (hosts) => {
    const { play } = project(playOf('- debug:'), { hosts });
    const recaps = await Promise.all(
      [1, 2, 3].map(async (index) => (await play({ shard: { index, count: 3 } })).recap.hosts),
    );
    return { recaps, whole: (await play()).recap.hosts };
  };
  const { recaps, whole } = await shards(30);
  expect(recaps.flatMap(Object.keys)).toHaveLength(30);
  expect(Object.assign({}, ...recaps)).toEqual(whole);
  expect((await shards(40)).recaps).toMatchObject(recaps);
});

test.each(['serial: 1', 'throttle: 2', 'any_errors_fatal: true', 'shardable: false'])(
  'a play with %s refuses --shard',
  async (keyword) => {
    const faults = await project(playOf('- debug:', keyword), { hosts: 4 }).faults({ shard: { index: 1, count: 2 } });
    expect(faults).toEqual([expect.stringMatching(/cannot be split with --shard/)]);
  },
);

test.each([
  ['- command: "true"', 0],
  ['- { command: "true", check_mode: false, changed_when: false }', 0],
  ['- { command: "true", check_mode: false }', 1],
  ['- { block: [command: "true"], check_mode: "{{ unknown_yet }}" }', 1],
])('a check of a play in batches with %s has %i reasons to refuse --shard', async (task, count) => {
  const { faults } = project(playOf(task, 'serial: 1'), { hosts: 4 });
  expect(await faults({ shard: { index: 1, count: 2 }, check: true })).toHaveLength(count);
});

test('too few file descriptors are refused before the run', () => {
  const { dir } = project(playOf('- debug:'), { hosts: 300 });
  const run = spawnSync(
    'sh',
    ['-c', 'ulimit -n 128; exec "$@"', 'sh', process.execPath, process.env.TSPLAY_TEST_CLI, ...JSON_RUN],
    { cwd: dir, encoding: 'utf8' },
  );
  expect(run).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(/300 hosts need.*ulimit -n/s) });
});
