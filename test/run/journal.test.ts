import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stateFolder } from '../../src/run/state-folder.js';
import { playOf, project } from '../support/play.js';

const CONFIG = '- { name: config, copy: { content: new, dest: "{{ dir }}/config" }, notify: restart }';
const CRASH = '- { fail: , when: crash is defined }';
const RESTART = `handlers:\n  - { name: restart, shell: '[ ! -e {{ dir }}/broken ] && echo {{ inventory_hostname }} >> {{ dir }}/restarts' }`;
const crash = { extraVars: ['crash=1'] };
const records = (dir, host = 'h1') => readdirSync(join(dir, 'state/owed', `host-${host}`));

test('a restart that a failed run owes is done by the next, once', async () => {
  const { play, lines, dir } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART));
  expect((await play(crash)).said).toMatch(/still owed.*"restart"/);
  expect(lines('restarts')).toEqual([]);
  const second = await play();
  expect(second.of('h1')).toEqual(['config ok', 'fail skipped', 'restart changed']);
  expect(second.events).toContainEqual(
    expect.objectContaining({ type: 'owed', handler: 'restart', cause: 'config', state: 'due' }),
  );
  expect((await play()).recap.hosts.h1.changed).toBe(0);
  expect([lines('restarts'), records(dir)]).toEqual([['h1'], []]);
});

test('the record is on the host before the change, and withdrawn if a command changed nothing', async () => {
  const { play, lines, dir } = project(
    playOf(
      `- { shell: 'cat {{ dir }}/state/owed/*/* > {{ dir }}/seen', changed_when: 1 == 2, notify: restart }`,
      RESTART,
    ),
  );
  await play();
  expect(JSON.parse(lines('seen')[0])).toMatchObject({ version: 2, handler: 'restart', role: null });
  expect([lines('restarts'), records(dir)]).toEqual([[], []]);
});

test('a handler that fails stays owed', async () => {
  const { play, lines, dir } = project(
    playOf(`${CONFIG}\n- file: { path: "{{ dir }}/broken", state: "{{ broken }}" }`, RESTART),
  );
  expect((await play({ extraVars: ['broken=touch'] })).exitCode).toBe(2);
  expect(records(dir)).toHaveLength(1);
  await play({ extraVars: ['broken=absent'] });
  expect([lines('restarts'), records(dir)]).toEqual([['h1'], []]);
});

test('a handler whose failure is ignored stays owed too', async () => {
  const { play, dir } = project(playOf(CONFIG, 'handlers: [{ name: restart, fail: , ignore_errors: true }]'));
  expect([(await play()).exitCode, records(dir).length]).toEqual([0, 1]);
});

test("a later task that changes nothing does not withdraw an earlier one's restart", async () => {
  const { play, lines } = project(
    playOf(`${CONFIG}\n- { command: "true", changed_when: 1 == 2, notify: restart }\n${CRASH}`, RESTART),
  );
  await play(crash);
  await play(crash);
  await play();
  expect(lines('restarts')).toEqual(['h1']);
});

test('a loop that changed one item and failed on the next still owes its restart', async () => {
  const { play, lines } = project(
    playOf(
      '- { copy: { content: x, dest: "{{ dir }}/{{ item }}" }, loop: [a, "{{ second }}"], notify: restart }',
      RESTART,
    ),
  );
  expect((await play({ extraVars: ['second=no/such/folder'] })).exitCode).toBe(2);
  await play({ extraVars: ['second=a'] });
  expect(lines('restarts')).toEqual(['h1']);
});

test('an owed handler waits for the tasks that notify it, so it never loads half a config', async () => {
  const { play } = project(
    playOf(`- meta: flush_handlers\n${CONFIG}\n${CRASH}\n- meta: flush_handlers\n- { name: end, debug: }`, RESTART),
  );
  await play(crash);
  expect((await play()).of('h1')).toEqual(['config ok', 'fail skipped', 'restart changed', 'end ok']);
});

test('--check reports what is owed and writes nothing', async () => {
  const { play, lines, read, dir } = project(playOf(`${CONFIG}\n${CRASH}`, `${RESTART}\nlock: x`));
  await play({ check: true });
  expect(readdirSync(dir).sort()).toEqual(['inventory.ini', 'play.yaml']);
  await play(crash);
  const check = await play({ check: true, failOnChange: true });
  expect(check.said).toMatch(/"restart" is owed since .* a real run would run it/);
  expect([check.exitCode, read('config'), lines('restarts'), records(dir).length]).toEqual([3, 'new', [], 1]);
});

test('debts are kept per inventory host', async () => {
  const { play, lines } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART), { hosts: 2 });
  await play({ ...crash, limit: 'h2' });
  await play();
  expect(lines('restarts')).toEqual(['h2']);
});

test("a role's debt follows the role into another playbook, and a play's survives a new name", async () => {
  const files = {
    'roles/app/tasks/main.yaml': `${CONFIG}\n${CRASH}`,
    'roles/app/handlers/main.yaml': RESTART.replace('handlers:\n', ''),
    'other.yaml': '- { name: other, hosts: web, gather_facts: false, roles: [app] }',
  };
  const role = project('- { hosts: all, gather_facts: false, roles: [app] }', { files });
  await role.play(crash);
  await role.play({ playbook: join(role.dir, 'other.yaml') });
  expect(role.lines('restarts')).toEqual(['h1']);

  const own = project(playOf(`${CONFIG}\n${CRASH}`, RESTART));
  await own.play(crash);
  writeFileSync(join(own.dir, 'play.yaml'), playOf(CONFIG, `${RESTART}\nname: renamed`));
  await own.play();
  expect(own.lines('restarts')).toEqual(['h1']);
});

test('a handler that no longer exists is reported until it is dropped', async () => {
  const { play, dir } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART));
  await play(crash);
  writeFileSync(join(dir, 'play.yaml'), playOf('- command: "true"'));
  expect((await play()).said).toMatch(/nothing in this run has that handler.*--drop-owed 'restart'/);
  expect((await play({ dropOwed: ['restart'] })).said).toMatch(/dropped without running/);
  expect([(await play()).said, records(dir)]).toEqual(['', []]);
});

test('a record of format 1 is read, and a newer or damaged one is reported and kept', async () => {
  const { play, lines, dir } = project(playOf('- ping:', RESTART));
  const folder = join(dir, 'state/owed/host-h1');
  mkdirSync(folder, { recursive: true });
  const first =
    '{"version":1,"handler":"restart","role":null,"play":"all","playbook":"play.yaml","cause":"config","since":"2026-12-25T05:00:00.000Z"}\n';
  for (const [name, text] of Object.entries({ a: first, b: '{"version":3}', c: '{"vers' }))
    writeFileSync(join(folder, `${name}.json`), text);
  const { said } = await play();
  expect(said).toMatch(/b.json has format 3, which needs a newer tsplay/);
  expect(said).toMatch(/c.json is damaged/);
  expect([lines('restarts'), records(dir)]).toEqual([['h1'], ['b.json', 'c.json']]);
});

test('if the debt cannot be recorded, the change is not made', async () => {
  const { play, read } = project(playOf(CONFIG, RESTART), { files: { state: 'a file, not a folder' } });
  expect((await play()).task('config').reason).toMatch(/could not record.*tsplay_state_dir/);
  expect(read('config')).toBeUndefined();
});

test('listeners, chains and blocks run once each, in declared order', async () => {
  const handlers = `handlers:
  - { name: first, debug: , changed_when: true, listen: topic, notify: last }
  - { debug: , listen: [topic] }
  - { name: unused, debug: }
  - name: last
    block: [{ name: try, fail: }]
    rescue: [{ name: mend, debug: }]`;
  const { play, dir } = project(
    playOf('- { name: a, debug: , changed_when: true, notify: [topic, first], loop: [1, 2] }', handlers),
  );
  expect((await play()).of('h1')).toEqual(['a changed', 'first changed', 'debug ok', 'try failed', 'mend ok']);
  expect(records(dir)).toEqual([]);
});

test('--force-handlers runs them on a failed host', async () => {
  const { play, lines } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART));
  expect((await play({ ...crash, forceHandlers: true })).exitCode).toBe(2);
  expect(lines('restarts')).toEqual(['h1']);
});

test.each([
  ['fails', '- { command: "false", notify: restart }', 1],
  ['times out', '- { command: sleep 100, timeout: 1, notify: restart }', 1],
  ['fails under ignore_errors', '- { command: "false", notify: restart, ignore_errors: true }', 0],
  ['is rescued', '- { block: [{ command: "false", notify: restart }], rescue: [debug: ] }', 0],
])('a command that %s leaves the right number of records', async (_, tasks, count) => {
  const { play, lines, dir } = project(playOf(tasks, RESTART));
  await play();
  expect([lines('restarts'), records(dir).length]).toEqual([[], count]);
});

test('a handler that its own condition skips is cleared, and the skip is shown', async () => {
  const { play, dir } = project(playOf(CONFIG, 'handlers: [{ name: restart, debug: , when: 1 == 2 }]'));
  expect([(await play()).of('h1').at(-1), records(dir)]).toEqual(['restart skipped', []]);
});

test('the state folder is in /var/lib for root, and under XDG_STATE_HOME for others', () => {
  const { text } = stateFolder({ get: () => undefined });
  const env = { PATH: process.env.PATH, HOME: '/tmp', XDG_STATE_HOME: '/tmp/state-of-the-user' };
  const folderOf = (uid) => execFileSync('sh', ['-c', `printf %s ${text}`], { env, uid, cwd: '/', encoding: 'utf8' });
  const isRoot = process.getuid() === 0;
  expect([folderOf(undefined), folderOf(isRoot ? 65534 : undefined)]).toEqual([
    isRoot ? '/var/lib/tsplay' : '/tmp/state-of-the-user/tsplay',
    '/tmp/state-of-the-user/tsplay',
  ]);
});

test('another controller, with the playbook in another folder, does the restart', async () => {
  const [first, second] = [1, 2].map(() => project(playOf(`${CONFIG}\n${CRASH}`, RESTART)));
  await first.play(crash);
  await second.play({ inventory: [join(first.dir, 'inventory.ini')] });
  expect([first.lines('restarts'), records(first.dir)]).toEqual([['h1'], []]);
});

test("another playbook's handler of the same name does not run in place of a play's own", async () => {
  const files = { 'other.yaml': playOf('- ping:', RESTART) };
  const { play, lines, dir } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART), { files });
  await play(crash);
  await play({ playbook: join(dir, 'other.yaml') });
  expect([lines('restarts'), records(dir).length]).toEqual([[], 1]);
});

test('a record is one line with the keys that the manual shows', async () => {
  const { play, lines, dir } = project(playOf(`${CONFIG}\n${CRASH}`, RESTART));
  await play(crash);
  const [shown] = /^\{"version".*/m.exec(readFileSync(new URL('../../docs/guarantees.md', import.meta.url), 'utf8'));
  const keysOf = (line) => Object.keys(JSON.parse(line));
  expect(lines(`state/owed/host-h1/${records(dir)[0]}`).map(keysOf)).toEqual([keysOf(shown)]);
});
