import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { content, messages, NO_ANSIBLE, say } from './content.js';

test('reading one member of a mapping renders no other, also through another name for it', async () => {
  const vars = `vars:
  other: "{{ app }}"
  app: { port: "{{ 40 + 2 }}", broken: "{{ typo }}", costly: "{{ lookup('pipe', 'touch ' ~ dir ~ '/ran') }}" }`;
  const tasks = `- ${say("{{ app.port }} {{ other['port'] }} {{ app.broken | default('none') }}")}
- debug: { msg: "{{ lookup('template', 'port.j2') }}" }
- debug: { msg: "{{ lookup('template', 'port.j2', template_vars=dict(app=dict(port=1))) }}" }
- template: { src: port.j2, dest: "{{ dir }}/port" }`;
  const { cwd, run } = content(playOf(tasks, vars), { 'templates/port.j2': 'port {{ app.port }}' });
  const { tasks: ended } = await run([], NO_ANSIBLE);
  expect(ended.slice(0, 3).map(({ result }) => result.msg)).toEqual(['42 42 none', 'port 42', 'port 1']);
  expect(readFileSync(join(cwd, 'port'), 'utf8')).toBe('port 42');
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test.each([
  ['{% set app = dict(port=1) %}{{ app.port }}', '1'],
  ['{% set _ = app.update(port=2) %}{{ app.port }}', '2'],
  ["{{ app.gone | default('left out') }}", 'left out'],
  ['{{ app.next }}', '43'],
])('a member that is read by itself is what the whole mapping has: %s', async (template, expected) => {
  const vars = 'vars: { app: { port: "{{ 42 }}", gone: "{{ omit }}", next: "{{ app.port + 1 }}" } }';
  expect((await messages(playOf(`- ${say(template)}`, vars))).said).toEqual([`h1: ${expected}`]);
});

test.each([
  ['{ password: "{{ word }}-secret" }', 'entry.password'],
  ['{ name: DB_PASSWORD, value: "{{ word }}-secret" }', 'entry.value'],
])('a secret in %s is masked when it is read by itself', async (entry, path) => {
  const ran = await messages(playOf(`- ${say(`is {{ ${path} }}`)}`, `vars: { word: rather, entry: ${entry} }`));
  expect([ran.code, ran.all]).toEqual([0, expect.not.stringContaining('rather-secret')]);
});

test('ansible_delegated_vars has the variables of the delegate, and only a delegated task has it', async () => {
  const tasks = `- { debug: { msg: "{{ ansible_delegated_vars[item].inventory_hostname }}" }, delegate_to: "{{ item }}", loop: [h2, other] }
- ${say('{{ ansible_delegated_vars is defined }}')}`;
  const ran = await messages(playOf(tasks), { hosts: 2, flags: ['-l', 'h1'] });
  expect([...ran.tasks[0].items, ran.tasks[1]].map(({ result }) => result.msg)).toEqual(['h2', 'other', false]);
});

test("a localhost that no inventory declares has Ansible's Python as its interpreter", async () => {
  const check = (that: string) => `  gather_facts: false\n  tasks: [assert: { that: "${that}" }]\n`;
  const plays = `- hosts: localhost\n${check('ansible_python_interpreter == ansible_playbook_python')}- hosts: all\n${check('ansible_python_interpreter is undefined')}`;
  const { tasks } = await content(plays, { 'inventory.ini': 'h1 ansible_connection=local' }).run();
  expect(tasks.map(({ status }) => status)).toEqual(['ok', 'ok']);
});

test.each([
  ['', 1, [], true],
  ['error', 1, [], true],
  ['warn', 0, ['h1: later'], true],
  ['ignore', 0, ['h1: later'], false],
])('under duplicate_dict_key = %s, a key that is given twice gives exit %d', async (setting, code, said, isTold) => {
  const files = { 'ansible.cfg': `[defaults]\nduplicate_dict_key = ${setting}` };
  const ran = await messages(playOf(`- ${say('{{ a }}')}`, 'vars: { a: earlier, a: later }'), { files });
  expect([ran.code, ran.said, ran.all.includes('duplicate key')]).toEqual([code, said, isTold]);
});

test.each([
  ['{% if 1 > 0 %}true{% else %}false{% endif %}', 'ok'],
  ['{% set a = 1 %} {{ a == 2 }}', 'skipped'],
  ['{% if true %}1 == 1{% endif %}', 'failed'],
])('the condition `%s` is %s', async (condition, status) => {
  expect((await messages(playOf(`- { debug: , when: "${condition}" }`))).tasks[0].status).toBe(status);
});

test.each([
  ["lookup('list', ['{{ 1 }}'])", [1]],
  [`lookup('pipe', 'echo {{ "h" ~ "i" }}')`, 'hi'],
  ["lookup('pipe', 'echo {{ .Name }}')", '{{ .Name }}'],
  ["[{'a': 1}, {'a': 1}] | unique", [{ a: 1 }]],
])('{{ %s }} is %j', async (expression, expected) => {
  const { tasks } = await messages(playOf(`- debug: { msg: ${JSON.stringify(`{{ ${expression} }}`)} }`));
  expect(tasks[0].result.msg).toEqual(expected);
});

test.each([
  ["[{'a': 1}] | unique(case_sensitive=false)", 'cannot be ignored'],
  ['dict(a=1, a=2)', '"a" is given twice'],
])('`%s` fails in Jinja content only', async (expression, reason) => {
  const under = async (templating: string) =>
    (await messages(playOf(`- { debug: , when: "${expression}" }`, `templating: ${templating}`))).tasks[0];
  expect(await under('jinja')).toMatchObject({ status: 'failed', reason: expect.stringContaining(reason) });
  expect(await under('handlebars')).toMatchObject({ status: 'ok' });
});
