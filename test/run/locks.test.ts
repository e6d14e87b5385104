import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { reboot } from '../../src/modules/commands/reboot.js';
import { startTsplay } from '../support/cli.js';
import { api, playOf, project } from '../support/play.js';
import { proxyHost } from '../support/proxy.js';
import { eventually, remoteProject } from '../support/remote.js';
import { startSshd } from '../support/sshd.js';

const sshd = await startSshd({ hosts: 1 });
afterAll(() => sshd.stop());

const LOCK = 'lock: app';
const RIVAL = { 'rival.yaml': playOf('- shell: echo rival >> {{ dir }}/log', LOCK) };
const rivalOf = ({ play, dir }, options = {}) => play({ playbook: join(dir, 'rival.yaml'), ...options });

/** A module whose task does `work` on the controller. */
const meanwhile = (work, more = {}) =>
  api.defineModule({
    name: 'meanwhile',
    description: '',
    example: '',
    args: {},
    plan: () => ({ result: { changed: true }, apply: work, ...more }),
  });

test('the lock is held across reset_connection', async () => {
  const site = remoteProject(
    playOf('- ping:\n- meta: reset_connection\n- meanwhile:', LOCK),
    [sshd.hostVars(1)],
    RIVAL,
  );
  let refused: number;
  const rival = async () => {
    refused = (await rivalOf(site, { lockTimeout: 0 })).exitCode;
  };
  expect([(await site.play({ modules: [meanwhile(rival)] })).exitCode, refused]).toEqual([0, 2]);
  expect((await rivalOf(site, { lockTimeout: 0 })).exitCode).toBe(0);
});

test('the lock is held while a module is away from the host, as for a reboot', async () => {
  const site = project(playOf('- meanwhile:\n- shell: echo own >> {{ dir }}/log', LOCK), { files: RIVAL });
  const away = async (host) => {
    await host.reconnect();
    return { rival: (await rivalOf(site, { lockTimeout: 2 })).exitCode };
  };
  const { exitCode, task } = await site.play({ verbosity: 1, modules: [meanwhile(away, { awaySeconds: 600 })] });
  expect([exitCode, task('meanwhile').result.rival, site.lines('log')]).toEqual([0, 2, ['own']]);

  const timeouts = { reboot_timeout: 600, connect_timeout: 30, pre_reboot_delay: 0, post_reboot_delay: 0 };
  expect((await reboot.plan(timeouts, {})).awaySeconds).toBeGreaterThanOrEqual(1200);
});

test("a play's lock_timeout says how long it waits, unless the flag does", async () => {
  const site = project(playOf('- meanwhile:', LOCK), {
    files: { 'rival.yaml': playOf('- ping:', `${LOCK}\nlock_timeout: 1`) },
  });
  const reasons = [];
  const rivals = async () => {
    for (const options of [{}, { lockTimeout: 0 }]) reasons.push((await rivalOf(site, options)).tasks[0].reason);
  };
  await site.play({ modules: [meanwhile(rivals)] });
  expect(reasons).toEqual([expect.stringContaining('Gave up after 1 s'), expect.stringContaining('Gave up after 0 s')]);
});

test('a run that never came back keeps the lock no longer than it asked for', async () => {
  const site = project('', { files: RIVAL });
  const now = Math.floor(Date.now() / 1000);
  const keep = (until) => writeFileSync(join(site.dir, 'state/app%40h1.lock.kept'), `1 gone ${now - 600} ${until}\n`);
  mkdirSync(join(site.dir, 'state'));
  writeFileSync(join(site.dir, 'state/app%40h1.lock'), '1 gone 1 tsplay-gone\nAnn\n');
  keep(now + 600);
  expect((await rivalOf(site, { lockTimeout: 0 })).tasks[0].reason).toMatch(/held by Ann/);
  keep(now - 1);
  expect((await rivalOf(site, { lockTimeout: 0 })).exitCode).toBe(0);
});

test.each(['', 'connection: local,'])('a run whose lock another has had meanwhile stops (%s)', async (more) => {
  const proxy = await proxyHost(sshd);
  const site = project(playOf(`- meanwhile:\n- { ${more} shell: "echo own >> {{ dir }}/log" }`, LOCK), {
    files: {
      ...RIVAL,
      'inventory.ini': 'h1\n[all:vars]\ndir="{{ inventory_dir }}"\ntsplay_state_dir="{{ inventory_dir }}/state"',
      'host_vars/h1.yaml': JSON.stringify(proxy.hostVars),
    },
  });
  const lose = async () => {
    proxy.cut();
    await rivalOf(site);
  };
  const { exitCode, tasks } = await site.play({ modules: [meanwhile(lose)] });
  await proxy.stop();
  expect([exitCode, site.lines('log')]).toEqual([4, ['rival']]);
  expect(tasks.at(-1).reason).toMatch(/the lock "app@h1" was lost/);
});

test('the lock of a killed run stands until its command has ended', async () => {
  const script = `trap 'sleep 1; echo ended >> {{ dir }}/log; exit' TERM; echo began >> {{ dir }}/log; sleep 100 & wait`;
  const site = project(playOf(`- shell: ${JSON.stringify(script)}`, LOCK), { files: RIVAL });
  const { child } = startTsplay(['run', 'play.yaml'], { cwd: site.dir });
  await eventually(() => site.lines('log').length === 1);
  await rivalOf(site, { onEvent: ({ type }) => type === 'notice' && child.kill('SIGKILL') });
  expect(site.lines('log')).toEqual(['began', 'ended', 'rival']);
});

test.each([
  ['plays', (first, second) => [first, second].map((host) => `- { hosts: ${host}, WORK }\n`).join('')],
  ['batches', (first) => `- { hosts: all, serial: 1, order: ${first === 'h1' ? 'sorted' : 'reverse_sorted'}, WORK }`],
])('runs whose %s go through the hosts in opposite orders do not wait for each other', async (_, playbookOf) => {
  const work = 'gather_facts: false, lock: app, tasks: [command: sleep 1]';
  const [forwards, backwards] = [playbookOf('h1', 'h2'), playbookOf('h2', 'h1')].map((text) =>
    text.replaceAll('WORK', work),
  );
  const site = project(forwards, { hosts: 2, files: { 'rival.yaml': backwards } });
  const runs = await Promise.all([site.play(), rivalOf(site)]);
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
});

test('the lock and the journal come in one round trip, and --check takes no lock', async () => {
  const { play, read } = project(playOf('- debug:', `${LOCK}\nhandlers: [{ name: restart, debug: }]`));
  await play({ check: true });
  expect(read('state/app%40h1.lock')).toBeUndefined();
  expect((await play()).recap.stats.h1.roundTrips).toBe(1);
});

test('a lock is per inventory name, and a host that tasks are only delegated to takes none', async () => {
  const { play, dir } = project(playOf('- { ping: , delegate_to: h3 }', LOCK), { hosts: 3 });
  expect((await play({ limit: 'h1,h2', lockTimeout: 0 })).exitCode).toBe(0);
  expect(readdirSync(join(dir, 'state')).sort()).toEqual(['app%40h1.lock', 'app%40h2.lock']);
});
