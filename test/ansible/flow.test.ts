import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { encrypt } from '../../src/vars/vault.js';
import { playOf } from '../support/play.js';
import { collection, content, messages, NO_ANSIBLE, pythonModule, say } from './content.js';

const H1_FAILS = "{ fail: , when: inventory_hostname == 'h1' }";

test.each([
  ['jinja', ['h1: rescue', 'h1: after', 'h2: rescue', 'h2: after']],
  ['handlebars', ['h1: rescue', 'h1: after', 'h2: rest', 'h2: after']],
])('in %s, any_errors_fatal decides who runs a rescue', async (templating, said) => {
  const tasks = `- { block: [${H1_FAILS}, ${say('rest')}], rescue: [${say('rescue')}] }\n- ${say('after')}`;
  const playbook = playOf(tasks, `any_errors_fatal: true\ntemplating: ${templating}`);
  expect(await messages(playbook, { hosts: 2 })).toMatchObject({ code: 0, said });
});

test.each([
  [false, ['h1: after', 'h2: rest', 'h2: after']],
  [true, ['h1: after', 'h2: after']],
])('a host whose error is cleared in its `always` goes on (any_errors_fatal: %s)', async (fatal, said) => {
  const tasks = `- { block: [${H1_FAILS}, ${say('rest')}], always: [meta: clear_host_errors] }\n- ${say('after')}`;
  expect(await messages(playOf(tasks, `any_errors_fatal: ${fatal}`), { hosts: 2 })).toMatchObject({ code: 0, said });
});

test('a host that failed before clear_host_errors comes back only in the next play', async () => {
  const plays = playOf(`- ${H1_FAILS}\n- meta: clear_host_errors\n- ${say('first')}`) + playOf(`- ${say('second')}`);
  expect((await messages(plays, { hosts: 2 })).said).toEqual(['h1: second', 'h2: first', 'h2: second']);
});

test('so does one that was unreachable, with a warning, since Ansible would go on with it', async () => {
  const first = playOf(`- ping:\n- meta: clear_host_errors\n- ${say('first')}`);
  const files = { 'host_vars/h1.yaml': '{ ansible_connection: ssh, ansible_host: 127.0.0.1, ansible_port: 1 }' };
  const { said, all } = await messages(first + playOf(`- ${say('second')}`), { hosts: 2, files });
  expect(said).toEqual(['h1: second', 'h2: first', 'h2: second']);
  expect(all.split('\n').filter((line) => line.includes('only in the next play'))).toEqual([
    expect.stringContaining('"host":"h1"'),
  ]);
});

test.each([
  ['[true, true]', 'ok', undefined],
  ['[true, false]', 'failed', 'Assertion failed'],
  ['["1 == 2"]', 'failed', 'never evaluated'],
])('`that` judges each condition of the list %s from a variable', async (checks, status, reason) => {
  const { tasks } = await messages(playOf('- assert: { that: "{{ checks }}" }', `vars: { checks: ${checks} }`));
  expect([tasks[0].status, tasks[0].reason]).toEqual([status, reason && expect.stringContaining(reason)]);
});

test.each(['changed_when', 'failed_when'])('a fault in %s is in the registered result', async (keyword) => {
  const tasks = `- { command: echo hi, ${keyword}: typo, register: r, ignore_errors: true }
- ${say(`{{ r.stdout }} {{ r is failed }} {{ 'typo' in r.${keyword}_result }}`)}`;
  expect((await messages(playOf(tasks))).said).toEqual(['h1: hi True True']);
});

test('false_condition is the condition, or false itself', async () => {
  const tasks = `- { ping: , when: false, register: a }\n- { ping: , when: 1 == 2, register: b }
- ${say('{{ a.false_condition is false }} {{ b.false_condition }}')}`;
  expect((await messages(playOf(tasks))).said).toEqual(['h1: True 1 == 2']);
});

test.each([
  '{ set_fact: "{{ near }}", args: "{{ far }}" }',
  '{ action: { module: set_fact, args: "{{ near }}" }, args: "{{ far }}" }',
])('%s takes arguments from both templates', async (task) => {
  const playbook = playOf(
    `- ${task}\n- ${say('{{ a }} {{ b }}')}`,
    'vars: { near: { a: near }, far: { a: far, b: far } }',
  );
  expect((await messages(playbook)).said).toEqual(['h1: near far']);
});

const APP = { 'roles/app/tasks/main.yml': `- ${say('app')}`, 'roles/app/vars/main.yml': 'own: seen' };

test('an include whose arguments are one template is refused, not passed over', async () => {
  const ran = await messages(playOf('- include_role: "{{ use }}"', 'vars: { use: { name: app } }'), { files: APP });
  expect([ran.code, ran.stderr]).toEqual([1, expect.stringContaining('cannot take its arguments from one template')]);
});

test.each([
  ['name=app public=yes', {}, 'seen'],
  ['{ name: app, public: "{{ 1 == 1 }}" }', {}, 'seen'],
  ['name=app', {}, 'hidden'],
  ['name=app', { ANSIBLE_PRIVATE_ROLE_VARS: '0' }, 'seen'],
  ['name=app public=no', { ANSIBLE_PRIVATE_ROLE_VARS: '0' }, 'hidden'],
])('after include_role: %s under %o, its variables are %s', async (use, env, seen) => {
  const playbook = playOf(`- include_role: ${use}\n- ${say("{{ own | default('hidden') }}")}`);
  expect((await messages(playbook, { files: APP, env })).said).toEqual(['h1: app', `h1: ${seen}`]);
});

test.each(['include_role', 'import_role'])("allow_duplicates: false on %s beats the role's meta", async (keyword) => {
  const files = { ...APP, 'roles/app/meta/main.yml': 'allow_duplicates: true' };
  const playbook = playOf(`- ${keyword}: { name: app, allow_duplicates: false }\n`.repeat(2));
  expect((await messages(playbook, { files })).said).toEqual(['h1: app']);
});

test('a role of run_once tasks has run only on the host that ran them', async () => {
  const files = { 'roles/app/tasks/main.yml': '- { debug: { msg: app }, run_once: true }' };
  expect((await messages(playOf('', 'roles: [app, app]'), { files, hosts: 2 })).said).toEqual(['h1: app', 'h2: app']);
});

test('a handler cannot end a role', async () => {
  const playbook = playOf(
    '- { debug: , changed_when: true, notify: end }',
    'handlers: [{ name: end, meta: end_role }]',
  );
  const ran = await messages(playbook);
  expect([ran.code, ran.all]).toEqual([1, expect.stringContaining('a handler cannot end a role')]);
});

test('work on the controller notifies for a host that cannot be reached, and warns that this is not recorded', async () => {
  const closed = createServer();
  await new Promise<void>((resolve) => closed.listen(0, '127.0.0.1', resolve));
  const files = { 'inventory.ini': `h1 ansible_host=127.0.0.1 ansible_port=${closed.address().port}` };
  await new Promise((resolve) => closed.close(resolve));
  const handlers = 'handlers: [{ name: tell, debug: { msg: told } }]';
  const ran = await messages(playOf('- { set_fact: { a: 1 }, changed_when: true, notify: tell }', handlers), { files });
  expect(ran).toMatchObject({ code: 0, said: ['h1: told'], all: expect.stringContaining('is not recorded') });
});

test.each([
  ['always', 'h1: _st_tier_a filed'],
  ['ignore', 'h1: 1st-tier.a none'],
])('force_valid_group_names = %s', async (choice, said) => {
  const files = {
    'ansible.cfg': `[defaults]\nforce_valid_group_names = ${choice}`,
    'inventory.ini': '[1st-tier.a]\nh1 ansible_connection=local',
    'group_vars/_st_tier_a.yml': 'own: filed',
  };
  const playbook = playOf(`- ${say("{{ group_names[0] }} {{ own | default('none') }}")}`);
  expect((await messages(playbook, { files })).said).toEqual([said]);
});

test("from_json unwraps the text that Ansible's older JSON marks, under that profile alone", async () => {
  const read = "{{ (text | from_json(profile='inventory_legacy')).a[0] }} {{ (text | from_json).a[0] is mapping }}";
  const playbook = playOf(`- ${say(read)}`, `vars: { text: '{"a": [{"__ansible_unsafe": "plain"}]}' }`);
  expect((await messages(playbook)).said).toEqual(['h1: plain True']);
});

test('vault_encrypted tells a !vault value from plain text', async () => {
  const sealed = JSON.stringify(encrypt(Buffer.from('treasure'), { password: Buffer.from('open sesame') }));
  const files = { key: 'open sesame', 'group_vars/all.yml': `sealed: !vault ${sealed}\nopen: gravel` };
  const playbook = playOf(`- ${say('{{ sealed is vault_encrypted }} {{ open is vault_encrypted }}')}`);
  expect((await messages(playbook, { files, flags: ['--vault-password-file', 'key'] })).said).toEqual([
    'h1: True False',
  ]);
});

test.each([
  ['jinja', 'ping.py', ['mine', 'pong']],
  ['jinja', 'ping', ['mine', 'pong']],
  ['handlebars', 'ping.py', ['pong', 'pong']],
])('in %s, library/%s and the module of that name', async (templating, file, answers) => {
  const files = { [`library/${file}`]: pythonModule("module.exit_json(ping='mine')") };
  const ran = await content(playOf('- ping:\n- ansible.builtin.ping:', `templating: ${templating}`), files).run();
  expect(
    ran.tasks.map(({ result }) => result.ping),
    ran.all,
  ).toEqual(answers);
});

test("an action group's defaults reach its modules, below their own defaults", async () => {
  const spec = 'dict(a=dict(), data=dict())';
  const echo = pythonModule("module.exit_json(got=[module.params[key] for key in ('data', 'a')])", spec);
  const files = collection({
    'meta/runtime.yml': `action_groups:
  all: [inside, metadata: { extend_group: base }]
  base: [ansible.builtin.ping]`,
    'plugins/modules/inside.py': echo,
    'plugins/modules/outside.py': echo,
  });
  const tasks = `- acme.tools.inside:
- { acme.tools.inside: , module_defaults: { acme.tools.inside: { data: own, a: too } } }
- acme.tools.outside:
- ping:`;
  const ran = await content(playOf(tasks, 'module_defaults: { group/acme.tools.all: { data: group } }'), files).run();
  expect(
    ran.tasks.map(({ result }) => result.got ?? result.ping),
    ran.all,
  ).toEqual([['group', null], ['own', 'too'], [null, null], 'group']);
});

test.each([
  ['acme.tools.none', {}, 'could not resolve'],
  ['acme.absent.all', {}, 'ansible-galaxy collection install acme.absent'],
  ['acme.tools.none', NO_ANSIBLE, 'needs Ansible'],
])('the action group %s is refused before the run (%o)', async (group, env, cause) => {
  const playbook = playOf('- ping:', `module_defaults: { group/${group}: {} }`);
  const ran = await content(playbook, collection({ 'meta/runtime.yml': '{}' })).run([], env);
  expect([ran.code, ran.stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test.each([
  [2, ['a h1', 'a h2', 'b h1', 'b h2', 'a h3', 'b h3']],
  [5, ['a h1', 'a h2', 'a h3', 'b h1', 'b h2', 'b h3']],
])('hosts go through a block with `throttle: %d` in waves, and in step', async (throttle, order) => {
  const slower = '{ name: a, command: "sleep {{ 0.2 * groups.all.index(inventory_hostname) }}" }';
  const playbook = playOf(`- { throttle: ${throttle}, block: [${slower}, { name: b, debug: }] }`);
  expect((await messages(playbook, { hosts: 3 })).tasks.map(({ task, host }) => `${task} ${host}`)).toEqual(order);
});

test('after a fatal failure in a throttled block, the wave finishes and no other enters', async () => {
  const playbook = playOf(`- { throttle: 2, any_errors_fatal: true, block: [${H1_FAILS}, ${say('done')}] }`);
  expect(await messages(playbook, { hosts: 4 })).toMatchObject({ code: 2, said: ['h2: done'] });
});

test.each([
  ['jinja', 100_000_000, 'ok'],
  ['jinja', 100_000_001, 'failed'],
  ['handlebars', 100_000_001, 'ok'],
])('in %s, a task with `timeout: %d` is %s', async (templating, timeout, status) => {
  const { tasks } = await messages(playOf(`- { debug: , timeout: ${timeout} }`, `templating: ${templating}`));
  expect(tasks[0].status).toBe(status);
});

test.each([
  ['never', false],
  ['on_failed', true],
])('`debugger: %s` is passed over on a play, a block and a task', async (value, warns) => {
  const tasks = `- { debugger: ${value}, block: [{ debug: { msg: ran }, debugger: ${value} }] }`;
  const ran = await messages(playOf(tasks, `debugger: ${value}`));
  expect([ran.said, ran.all.includes('no task debugger')]).toEqual([['h1: ran'], warns]);
});

test.each([
  ['no_such_module:', 2, ['h1: always']],
  ['copy: { dset: a }', 0, ['h1: rescue', 'h1: always', 'h1: after']],
])('a rescue around an include of `%s` gives exit %d', async (task, code, said) => {
  const tasks = `- { block: [include_tasks: more.yaml], rescue: [${say('rescue')}], always: [${say('always')}] }
- ${say('after')}`;
  expect(await messages(playOf(tasks), { files: { 'more.yaml': `- ${task}` } })).toMatchObject({ code, said });
});
