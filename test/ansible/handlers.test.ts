import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { content, messages, NO_ANSIBLE, say } from './content.js';

const notify = (topic: string) => `- { command: "true", notify: ${topic} }`;
const files = { 'more.yaml': '- { name: inner, debug: { msg: inner } }' };

test('under error_on_missing_handler = false, a notify of no handler is a warning, and the others still run', async () => {
  const playbook = playOf(notify('[none, one]'), 'handlers: [{ name: one, debug: { msg: ran } }]');
  expect((await messages(playbook)).code).toBe(1);
  const ran = await messages(playbook, { env: { ANSIBLE_ERROR_ON_MISSING_HANDLER: 'false' } });
  expect(ran).toMatchObject({ code: 0, said: ['h1: ran'], all: expect.stringContaining('there is no handler') });
});

test('a templated `listen` is a warning, and is not rendered', async () => {
  const handlers = '[{ listen: "{{ topic }}", debug: { msg: templated } }, { listen: one, debug: { msg: plain } }]';
  const ran = await messages(playOf(notify('one'), `vars: { topic: one }\nhandlers: ${handlers}`));
  expect(ran).toMatchObject({ code: 0, said: ['h1: plain'], all: expect.stringContaining('is never rendered') });
});

test('handlers in a circle go round once in each flush, and nothing is left owed', async () => {
  const handler = (name: string, next: string) =>
    `{ name: ${name}, debug: { msg: ${name} }, changed_when: true, notify: ${next} }`;
  const handlers = `handlers: [${handler('a', 'b')}, ${handler('b', 'a')}]`;
  const { run } = content(
    playOf('- { command: "true", notify: a, when: go | bool }\n- meta: flush_handlers', handlers),
  );
  const said = async (go: boolean) => {
    const { code, tasks } = await run(['-e', `go=${go}`], NO_ANSIBLE);
    return [code, tasks.flatMap(({ handler, result }) => (handler ? result.msg : [])).join('')];
  };
  expect(await said(true)).toEqual([0, 'ababab']);
  expect(await said(false)).toEqual([0, '']);
});

test.each([
  ['import_tasks', 'outer', 'That is an import'],
  ['include_tasks', 'inner', 'a file that a handler includes'],
])('with %s among handlers, a task that notifies "%s" fails when it is reached', async (keyword, topic, fix) => {
  const playbook = playOf(`- ${say('first')}\n${notify(topic)}`, `handlers: [{ name: outer, ${keyword}: more.yaml }]`);
  const ran = await messages(playbook, { files });
  expect(ran).toMatchObject({ code: 2, said: ['h1: first'], all: expect.stringContaining(fix) });
});

test.each([
  ['jinja', 'inner'],
  ['handlebars', 'outer'],
])('in %s, an imported file of handlers is notified as "%s"', async (templating, topic) => {
  const more = `templating: ${templating}\nhandlers: [{ name: outer, import_tasks: more.yaml }]`;
  expect(await messages(playOf(notify(topic), more), { files })).toMatchObject({ code: 0, said: ['h1: inner'] });
});

test.each([
  ['jinja', 1, []],
  ['handlebars', 0, ['h1: deep']],
])('in %s, a block inside a block of handlers gives exit %d', async (templating, code, said) => {
  const more = `templating: ${templating}\nhandlers: [{ name: outer, block: [block: [${say('deep')}]] }]`;
  expect(await messages(playOf(notify('outer'), more))).toMatchObject({ code, said });
});

test('a file that a block of handlers includes may hold a block', async () => {
  const playbook = playOf(notify('outer'), 'handlers: [block: [{ name: outer, include_tasks: more.yaml }]]');
  const ran = await messages(playbook, { files: { 'more.yaml': `- block: [${say('deep')}]` } });
  expect(ran).toMatchObject({ code: 0, said: ['h1: deep'] });
});
