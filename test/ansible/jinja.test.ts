import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { encrypt } from '../../src/vars/vault.js';
import { playOf } from '../support/play.js';
import { startSshd } from '../support/sshd.js';
import { content, NO_ANSIBLE } from './content.js';

/** What the last task says. */
async function said(tasks: string, files = {}, env: object = NO_ANSIBLE, more = '') {
  const ran = await content(playOf(tasks, more), files).run([], env);
  expect(ran.tasks.at(-1)?.status, ran.all).toBe('ok');
  return ran.tasks.at(-1).result.msg;
}
const show = (expression: string) => `- debug: { msg: "{{ ${expression} }}" }`;

test('TSPLAY_ANSIBLE_VERSION brings the results of templates before 2.19', async () => {
  const vars = `vars:
  nothing: "{% if false %}x{% endif %}"
  listed: "[{% for n in [1, 2] %}'{{ n }}',{% endfor %}]"
  json: '{"n": {{ 1 }}, "on": true}'
  yes_: "{% if true %}True{% endif %}"
  section: "[{{ 'keyfile' }}]"
  lone: "{{ [1] | to_json }}"`;
  const all = show('[ansible_version.string, nothing, listed, json, yes_, section, lone]');
  expect(await said(all, {}, NO_ANSIBLE, vars)).toEqual([
    '2.20.0',
    null,
    "['1','2',]",
    '{"n": 1, "on": true}',
    'True',
    '[keyfile]',
    '[1]',
  ]);
  const older = { ...NO_ANSIBLE, TSPLAY_ANSIBLE_VERSION: '2.18' };
  expect(await said(all, {}, older, vars)).toEqual([
    '2.18.0',
    '',
    ['1', '2'],
    { n: 1, on: true },
    true,
    '[keyfile]',
    '[1]',
  ]);
  const copy = `- template: { src: t.j2, dest: "{{ dir }}/out" }\n${show("lookup('file', dir + '/out')")}`;
  expect(await said(copy, { 't.j2': '[{{ 1 }},2]' }, older)).toBe('[1,2]');
  const refused = await content(playOf(all)).command(['run', 'play.yaml'], { TSPLAY_ANSIBLE_VERSION: '11' });
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('from 2.16 to 2.20')]);
});

test('INI values may be sets, and what Ansible cannot keep stays text', async () => {
  const inventory =
    'h1 ansible_connection=local\n[all:vars]\ntsplay_state_dir="{{ inventory_dir }}"\na={3, 4, 3}\nb=set()\nc=[2j, ..., {5}]\nd={3: 4}\n';
  expect(await said(show('[a, b, c, d]'), { 'inventory.ini': inventory })).toEqual([
    [3, 4],
    [],
    ['2j', '...', [5]],
    { 3: 4 },
  ]);
});

test('include_vars follows a link to a folder, and refuses one that leads in a circle', async () => {
  const tasks = `- include_vars: { dir: "{{ dir }}/settings" }\n${show('[near, far]')}`;
  const { cwd, run } = content(playOf(tasks), { 'settings/a.yml': 'near: 1', 'shared/b.yml': 'far: 2' });
  symlinkSync('../shared', join(cwd, 'settings/linked'));
  expect((await run()).tasks.at(-1).result.msg).toEqual([1, 2]);
  symlinkSync('../settings', join(cwd, 'shared/back'));
  expect((await run()).all).toContain('is a link back to a folder that holds it');
});

test.each([
  ['a variable', '"{{ search }}"'],
  ['a variable in a mapping', '[{ files: "{{ names }}" }]'],
  ['an expression', '"{{ [absent, \'there\'] }}"'],
])('with_first_found passes over an undefined name in %s', async (_, terms) => {
  const vars = 'vars: { names: ["{{ absent }}.yml", there], search: [{ files: "{{ names }}" }] }';
  const { run } = content(playOf(`- { debug: { msg: "{{ item }}" }, with_first_found: ${terms} }`, vars), {
    'files/there': '',
  });
  const ran = await run([], NO_ANSIBLE);
  expect(ran.tasks[0].items[0].result.msg, ran.all).toMatch(/files\/there$/);
});

test('a lookup warns of an argument that it lacks in Jinja, and fails in Handlebars', async () => {
  const jinja = await content(playOf(show("lookup('env', 'NO_SUCH', defualt='x')"))).run();
  expect(jinja.tasks[0].result.msg).toBe('');
  expect(jinja.said).toContain('no argument "defualt", which is passed over. Did you mean "default"?');
  const handlebars = content(playOf(show("lookup 'env' 'NO_SUCH' defualt='x'"), 'templating: handlebars'));
  expect((await handlebars.run()).code).not.toBe(0);
});

test('sequence counts down as Ansible does in Jinja, and by its count in Handlebars', async () => {
  const task = '- { debug: { msg: "{{ item }}" }, with_sequence: "start=9 count=2 stride=-1" }';
  const items = async (more: string) =>
    (await content(playOf(task, more)).run()).tasks[0].items.map(({ result }) => result.msg);
  expect(await items('')).toEqual(['9', '8', '7', '6']);
  expect(await items('templating: handlebars')).toEqual(['9', '8']);
  expect(await said(show("[query('sequence'), 7 | shuffle]"))).toEqual([[], 7]);
});

test('csvfile refuses a column that is no number, also when no row has the key', async () => {
  const { run } = content(playOf(show("lookup('csvfile', 'k file=t.csv col=1,')")), { 't.csv': 'a\tb\n' });
  expect((await run()).all).toContain('the column \\"1,\\" is not a whole number');
});

test('unvault opens a !vault value with its own password, but not a text that holds one', async () => {
  const sealed = encrypt(Buffer.from('sesame'), { password: Buffer.from('other') }).replace(/^/gm, '    ');
  const vars = `vars:\n  around: "a{{ sealed }}"\n  sealed: !vault |\n${sealed}`;
  expect(await said(show("sealed | unvault('other') == 'sesame'"), {}, {}, vars)).toBe(true);
  expect((await content(playOf(show("around | unvault('other')"), vars)).run()).all).toContain('needs a password');
});

test("a role's missing arguments are one fault, and null will do for the type raw", async () => {
  const spec = '{ a: { required: true }, b: { required: true }, c: { required: true, type: raw }, d: { type: int } }';
  const task = `- validate_argument_spec: { argument_spec: ${spec}, provided_arguments: { d: x } }\n  vars: { c: null }`;
  const { tasks } = await content(playOf(task)).run();
  expect(tasks[0].result.argument_errors).toEqual(['"a", "b" are required', expect.stringContaining('"d"')]);
});

test('"user" on a play is remote_user, and not allowed beside it', async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const { ansible_user, ...vars } = sshd.hostVars(1);
  const inventory = { 'inventory.yaml': JSON.stringify({ all: { hosts: { h1: vars } } }) };
  const statusAs = async (user: string) =>
    (await content(playOf('- ping:', `user: ${user}`), inventory).run()).tasks[0].status;
  expect([await statusAs(ansible_user), await statusAs('no-such-user')]).toEqual(['ok', 'unreachable']);
  expect((await content(playOf('- ping:', 'user: a\nremote_user: b')).run()).all).toContain('no keyword');
});

test("set_fact refuses Jinja's own words and Ansible's prefix, but not in Handlebars", async () => {
  for (const name of ['none', '_ansible_x']) {
    const task = `- set_fact: { ${name}: 1 }`;
    expect((await content(playOf(task)).run()).code).not.toBe(0);
    expect((await content(playOf(task, 'templating: handlebars')).run()).code).toBe(0);
  }
});

test("the facts about Python are the interpreter's own, and absent without one", async () => {
  const tasks = `
- setup: { gather_subset: ['!all', '!min', python] }
- command: { argv: ["{{ ansible_python.executable }}", -c, "import json, platform, sys; print(json.dumps([platform.python_version(), sys.version_info]))"] }
  register: asked
${show('[[ansible_python_version, ansible_python.version_info], asked.stdout | from_json]')}`;
  const [facts, asked] = await said(tasks, {}, {});
  expect(facts).toEqual(asked);
  const without = `- setup: { gather_subset: min }\n${show("ansible_python | default('none')")}`;
  expect(await said(without, {}, {}, 'vars: { ansible_python_interpreter: /nonexistent }')).toBe('none');
});

test('debug shows a variable that is omit as such', async () => {
  const { tasks } = await content(playOf('- { debug: { var: gone }, vars: { gone: "{{ omit }}" } }')).run();
  expect(tasks[0].result.gone).toBe('<<Omit>>');
});
