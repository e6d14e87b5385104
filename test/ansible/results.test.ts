import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { content, messages, pythonModule, say } from './content.js';

const OLDER = { TSPLAY_ANSIBLE_VERSION: '2.18' };

test.each([
  ['command: "false"', {}, 'True False'],
  ['command: "{{ typo }}"', {}, 'True False'],
  ['command: "true", failed_when: true', {}, 'True False'],
  ['command: "false", failed_when: false', {}, 'False True'],
  ['command: "true"', {}, 'False False'],
  ['command: "false"', OLDER, 'False False'],
])('`exception` and its suppressed form after { %s } with %j: %s', async (task, env, expected) => {
  const tasks = `- { ${task}, register: r, ignore_errors: true }
- ${say('{{ r.exception is defined }} {{ r.failed_when_suppressed_exception is defined }}')}`;
  const ran = await messages(playOf(tasks), { env });
  expect(ran.said).toEqual([`h1: ${expected}`]);
  expect(JSON.stringify(ran.tasks[0].result)).not.toContain('exception');
});

test('each failed item has its `exception`', async () => {
  const tasks = `- { command: "{{ item }}", loop: ["true", "false"], register: r, ignore_errors: true }
- ${say("{{ r.results | selectattr('exception', 'defined') | map(attribute='item') }}")}`;
  expect((await messages(playOf(tasks))).said).toEqual(['h1: false']);
});

test.each([
  ['jinja', 'command: { cmd: "true", executable: /bin/sh }', true],
  ['jinja', 'debug: { var: typo }', true],
  ['jinja', 'command: "true"', false],
  ['handlebars', 'command: { cmd: "true", executable: /bin/sh }', false],
])('in %s, the result of { %s } has `warnings`: %s', async (templating, task, has) => {
  const tasks = `- { ${task}, register: r }\n- assert: { that: "(r.warnings | default([]) | length == 1) == ${has}" }`;
  expect((await messages(playOf(tasks, `templating: ${templating}`))).code).toBe(0);
});

test("Ansible's private keys are taken out at any depth of a module's result", async () => {
  const files = { 'library/deep.py': pythonModule('module.exit_json(found=[dict(_ansible_private=1, shown=2)])') };
  expect((await content(playOf('- deep:'), files).run()).tasks[0].result.found).toEqual([{ shown: 2 }]);
});

test.each([
  ['jinja', ['ok', 'failed']],
  ['handlebars', ['ok', 'ok']],
])('in %s, items of which one has no label end as %j', async (templating, statuses) => {
  const task =
    '- { command: "true", changed_when: false, loop: [{ a: 1 }, {}], loop_control: { label: "{{ item.a }}" } }';
  const { tasks } = await messages(playOf(task, `templating: ${templating}`));
  expect(tasks[0].items.map(({ status }) => status)).toEqual(statuses);
});

test.each([
  ['jinja', '/nonexistent/python', 'failed'],
  ['jinja', '/usr/bin/env no-such-python', 'failed'],
  ['jinja', '/usr/bin/env sh', 'ok'],
  ['jinja', 'auto_silent', 'ok'],
  ['handlebars', '/nonexistent/python', 'ok'],
])('in %s, `ping` with the interpreter %s is %s', async (templating, python, status) => {
  const more = `templating: ${templating}\nvars: { ansible_python_interpreter: ${python} }`;
  expect((await messages(playOf('- ping:', more))).tasks[0].status).toBe(status);
});

test.each([
  ['!unsafe word', {}, 'failed'],
  [`"{{ 'word' }}"`, {}, 'failed'],
  [`"{{ 'word' }}"`, OLDER, 'ok'],
  ['"{{ pointer }}"', {}, 'ok'],
])('debug with `var: %s` and %j is %s', async (name, env, status) => {
  const { tasks } = await messages(playOf(`- debug: { var: ${name} }`, 'vars: { word: hi, pointer: word }'), { env });
  expect([tasks[0].status, tasks[0].result.word]).toEqual([status, status === 'ok' ? 'hi' : undefined]);
});
