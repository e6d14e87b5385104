import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tsplay } from '../support/cli.js';
import { playOf, project } from '../support/play.js';
import { findProgram } from '../support/programs.js';

const APP = {
  'roles/app/tasks/main.yaml': `
- { name: config, copy: { dest: "{{ dir }}/{{ unit }}.conf", content: "{{ conf }}" }, notify: restart }
- { fail: , when: "cut | default('') == unit" }`,
  'roles/app/tasks/look.yaml': '- ping:',
  'roles/app/defaults/main.yaml': 'conf: "{{ v }}"\nservice: "app-{{ unit }}"',
  'roles/app/handlers/main.yaml': '- { name: restart, shell: "echo {{ service }} >> {{ dir }}/restarts" }',
};
const vars = (text) => ({ extraVars: [text] });
const plays = (...bodies) => bodies.map((body) => `- { hosts: all, gather_facts: false, ${body} }`).join('\n');
const records = (dir) => readdirSync(join(dir, 'state/owed/host-h1'));
const wrapper = (unit) => ({
  [`roles/${unit}/meta/main.yaml`]: `dependencies: [{ role: app, of: ${unit} }]`,
  [`roles/${unit}/vars/main.yaml`]: `unit: ${unit}`,
});

test.each(
  Object.entries({
    'parameters in one play': plays('roles: [{ role: app, unit: a }, { role: app, unit: b }]'),
    'parameters in two plays': plays('roles: [{ role: app, unit: a }]', 'roles: [{ role: app, unit: b }]'),
    "an entry's vars": plays('roles: [{ role: app, vars: { unit: a } }, { role: app, vars: { unit: b } }]'),
    'the vars of two plays with one name': plays('vars: { unit: a }, roles: [app]', 'vars: { unit: b }, roles: [app]'),
    imports: playOf(['a', 'b'].map((unit) => `- { import_role: { name: app }, vars: { unit: ${unit} } }`).join('\n')),
    'a loop': playOf('- { include_role: { name: app }, vars: { unit: "{{ item }}" }, loop: [a, b] }'),
    'a loop variable': playOf('- { include_role: { name: app }, loop: [a, b], loop_control: { loop_var: unit } }'),
    'the roles that depend on it': plays('roles: [a, b]'),
  }),
)('a role that is used twice through %s restarts the right instance', async (_, playbook) => {
  const { play, lines, dir } = project(playbook, { files: { ...APP, ...wrapper('a'), ...wrapper('b') } });
  await play(vars('v=1'));
  expect(lines('restarts')).toEqual(['app-a', 'app-b']);
  rmSync(join(dir, 'b.conf'));
  expect((await play(vars('v=1 cut=b'))).exitCode).toBe(2);
  await play(vars('v=1'));
  expect([lines('restarts').slice(2), records(dir)]).toEqual([['app-b'], []]);
});

test('parameters that the handlers do not read make no other use', async () => {
  const { play, lines, dir } = project(
    plays('roles: [{ role: app, unit: a, conf: x }, { role: app, unit: a, conf: y }]'),
    { files: APP },
  );
  await play(vars('cut=a'));
  writeFileSync(join(dir, 'play.yaml'), plays('roles: [{ role: app, unit: a, conf: z }]'));
  await play();
  expect([lines('restarts'), records(dir)]).toEqual([['app-a'], []]);
});

test('a record for a use that the playbook no longer has is reported, and no other use runs it', async () => {
  const { play, lines, dir } = project(plays('roles: [{ role: app, unit: "{{ which }}" }]'), {
    files: { ...APP, 'b.conf': '1' },
  });
  await play(vars('v=1 which=a cut=a'));
  expect((await play(vars('v=1 which=b'))).said).toMatch(/nothing in this run has that handler for that use/);
  expect([lines('restarts'), records(dir).length]).toEqual([[], 1]);
});

test('a playbook that only looks at the host with the role leaves the record, and says so', async () => {
  const other = playOf('- { import_role: { name: app, tasks_from: look }, vars: { unit: a } }');
  const { play, lines, dir } = project(plays('roles: [{ role: app, unit: a }]'), {
    files: { ...APP, 'other.yaml': other },
  });
  await play(vars('v=1 cut=a'));
  expect((await play({ playbook: join(dir, 'other.yaml') })).said).toMatch(/still owed.*"restart"/);
  expect([lines('restarts'), records(dir).length]).toEqual([[], 1]);
});

test('a handler with a templated name sees the loop of its include', async () => {
  const files = {
    'roles/unit/tasks/main.yaml': '- { command: "true", notify: "bounce {{ item }}" }',
    'roles/unit/handlers/main.yaml': '- { name: "bounce {{ item }}", debug: }',
  };
  const { play } = project(playOf('- { include_role: { name: unit }, loop: [web, db] }'), { files });
  expect((await play()).of('h1').slice(-2)).toEqual(['bounce web ok', 'bounce db ok']);
});

test("an included role's handler wins over the play's, and over that of a role which was skipped", async () => {
  const role = (name) => ({
    [`roles/${name}/tasks/main.yaml`]: '- { command: "true", notify: bounce }',
    [`roles/${name}/handlers/main.yaml`]: '- { name: bounce, debug: }',
  });
  const tasks = '- include_role: { name: deb }\n- { include_role: { name: rpm }, when: 1 == 2 }';
  const { play } = project(playOf(tasks, 'handlers: [{ name: bounce, debug: }]'), {
    files: { ...role('deb'), ...role('rpm') },
  });
  expect((await play()).tasks.filter(({ handler }) => handler).map((task) => task.role)).toEqual(['deb']);
});

const write = (name, more = '') =>
  `- { name: ${name}, copy: { dest: "{{ dir }}/${name}", content: new }, notify: restart${more} }`;
const CUT = '- { fail: , when: cut is defined, tags: tls }';
const RESTART =
  'handlers: [{ name: restart, shell: "echo $(cat {{ dir }}/cert {{ dir }}/key) >> {{ dir }}/restarts" }]';
const OLD = { files: { cert: 'old', key: 'old', motd: 'new' } };

test.each([{ tags: ['motd'] }, { skipTags: ['tls'] }, { startAtTask: 'end' }])(
  'a run with %o does not restart on half of a config',
  async (options) => {
    const tasks = [
      write('cert', ', tags: tls'),
      CUT,
      write('key', ', tags: tls'),
      '- { name: end, ping: , tags: motd }',
    ];
    const { play, lines } = project(playOf(tasks.join('\n'), RESTART), OLD);
    await play(vars('cut=1'));
    expect((await play(options)).said).toMatch(/still owed.*left out "cert"/);
    await play();
    expect(lines('restarts')).toEqual(['newnew']);
  },
);

test.each(
  Object.entries({
    'another use of its role follows': ['name: app', 'include_role: { name: app }, vars: { unit: b }'],
    'another use of its role runs': ['name: app', 'include_role: { name: app }, vars: { unit: b }, tags: motd'],
    "another role's handler has its name": ['name: app', 'include_role: { name: db }'],
    'a file that only the run names holds its tasks': ['name: app, tasks_from: choose', 'ping: ', ', tags: motd'],
  }),
)('a run that leaves an include out does not restart on half of a config, though %s', async (_, [role, next, more]) => {
  const handlers =
    '- { name: restart, shell: "echo {{ unit }} $(cat {{ dir }}/cert {{ dir }}/key) >> {{ dir }}/restarts" }';
  const files = {
    ...OLD.files,
    'roles/app/tasks/main.yaml': [write('cert'), CUT, write('key')].join('\n'),
    'roles/app/tasks/choose.yaml': '- include_tasks: "{{ entry }}.yaml"',
    'roles/app/defaults/main.yaml': 'entry: main',
    'roles/app/handlers/main.yaml': handlers,
    'roles/db/tasks/main.yaml': '- ping:',
    'roles/db/handlers/main.yaml': '- { name: restart, debug: }',
  };
  const tasks = `- { include_role: { ${role} }, vars: { unit: a }${more ?? ''} }\n- { ${next} }\n- { ping: , tags: motd }`;
  const { play, lines } = project(playOf(tasks), { files });
  await play(vars('cut=1'));
  expect((await play({ tags: ['motd'] })).said).toMatch(/still owed.*left out/);
  await play();
  expect(lines('restarts')).toEqual(['a newnew']);
});

test('the command that was cut does the restart when it is run again, whatever it leaves out', async () => {
  const { play, lines } = project(playOf([write('cert', ', tags: tls'), CUT, write('key')].join('\n'), RESTART), OLD);
  await play({ ...vars('cut=1'), tags: ['tls'] });
  await play({ tags: ['tls'] });
  expect(lines('restarts')).toEqual(['newold']);
});

test('a run that itself notifies the handler runs it, whatever it leaves out', async () => {
  const { play, lines, dir } = project(
    playOf([write('cert'), CUT, write('key', ', tags: key')].join('\n'), RESTART),
    OLD,
  );
  await play(vars('cut=1'));
  await play({ tags: ['key'] });
  expect([lines('restarts'), records(dir)]).toEqual([['newnew'], []]);
});

test('a host that ends before it has come to the role keeps the record', async () => {
  const tasks =
    '- ping:\n- { meta: end_host, when: leaves is defined }\n- { import_role: { name: app }, vars: { unit: a } }';
  const { play, lines, dir } = project(playOf(tasks), { files: APP });
  await play(vars('v=1 cut=a'));
  await play(vars('v=1 leaves=1'));
  expect([lines('restarts'), records(dir).length]).toEqual([[], 1]);
});

test('an earlier flush after another task that notifies does not restart on half of a config', async () => {
  const tasks = [write('motd'), '- meta: flush_handlers', write('cert'), CUT, write('key')];
  const { play, lines } = project(playOf(tasks.join('\n'), RESTART), OLD);
  await play(vars('cut=1'));
  await play();
  expect(lines('restarts')).toEqual(['newnew']);
});

test.each(['end_host', 'end_play'])('%s first runs what an earlier run left owed', async (action) => {
  const tasks = `- { stat: { path: "{{ dir }}/cert" }, register: s }\n- { meta: ${action}, when: s.stat.exists }\n${write('cert')}\n${CUT}`;
  const { play, lines } = project(playOf(tasks, RESTART), { files: { key: 'new' } });
  await play(vars('cut=1'));
  await play();
  expect(lines('restarts')).toEqual(['newnew']);
});

test('a try that changed the host notifies, though the last try changes nothing', async () => {
  const { play, lines } = project(
    playOf(write('cert', ', register: r, until: r is not changed, delay: 0'), RESTART),
    OLD,
  );
  await play();
  expect(lines('restarts')).toEqual(['newold']);
});

test("an owed handler that asks what changed sees its notifiers' results as changed", async () => {
  const tasks = `- { copy: { dest: "{{ dir }}/{{ item }}", content: x }, loop: [a, b], register: units, notify: restart }\n${CUT}`;
  const handlers = `handlers: [{ name: restart, shell: "echo {{ item.item }} >> {{ dir }}/restarts", loop: "{{ units.results | select('changed') }}" }]`;
  const { play, lines } = project(playOf(tasks, `${handlers}\ntemplating: jinja`));
  await play(vars('cut=1'));
  await play();
  expect(lines('restarts')).toEqual(['a', 'b']);
});

test('a folder that is copied in part stays owed, and a single file that is refused does not', async () => {
  const copy = (src) =>
    playOf(
      `- { copy: { src: ${src}, dest: "{{ dir }}/out/", validate: "grep -q good %s" }, notify: restart }`,
      RESTART,
    );
  const files = { 'src/a': 'good', 'src/b': 'bad' };
  const [folder, single] = [project(copy('src/'), { files }), project(copy('src/b'), { files })];
  expect([(await folder.play()).exitCode, (await single.play()).exitCode]).toEqual([2, 2]);
  expect([records(folder.dir).length, records(single.dir).length]).toEqual([1, 0]);
});

test('handlers whose names are masked alike are each owed, and the records hold no secret', async () => {
  const notify = (name) => `- { copy: { dest: "{{ dir }}/${name}", content: x }, notify: Restart ${name} }`;
  const handlers = 'handlers: [{ name: Restart postgres, debug: }, { name: Restart redis, debug: }]';
  const { play, dir, read } = project(playOf([notify('postgres'), notify('redis'), CUT].join('\n'), handlers), {
    files: { 'group_vars/all.yaml': 'db_password: postgres\ncache_password: redis' },
  });
  await play(vars('cut=1'));
  expect(
    records(dir)
      .map((file) => read(`state/owed/host-h1/${file}`))
      .join(),
  ).not.toMatch(/postgres|redis/);
  expect((await play()).tasks.filter(({ handler }) => handler)).toHaveLength(2);
});

test.runIf(process.getuid() === 0 && findProgram('sudo'))(
  'an account with no home keeps its journal in /var/tmp',
  async () => {
    const state = `/var/tmp/tsplay-${execFileSync('id', ['-u', 'nobody'], { encoding: 'utf8' }).trim()}`;
    const existed = existsSync(state);
    onTestFinished(() => void (existed || rmSync(state, { recursive: true, force: true })));
    const handlers =
      'become: true\nbecome_user: nobody\nhandlers: [{ name: restart, shell: "id -un > {{ dir }}/who" }]';
    const { dir, read } = project(playOf(write('cert'), handlers));
    chmodSync(dir, 0o777);
    const args = ['run', 'play.yaml', '-i', 'homeless,', '-c', 'local', '-e', `dir=${dir}`];
    expect((await tsplay(args, { cwd: dir, env: { XDG_STATE_HOME: undefined } })).code).toBe(0);
    expect([read('who'), readdirSync(join(state, 'owed/host-homeless'))]).toEqual(['nobody\n', []]);
  },
);
