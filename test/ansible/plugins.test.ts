import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { playOf } from '../support/play.js';
import { collection, content, filterPlugin, NO_ANSIBLE } from './content.js';

const files = {
  'filter_plugins/mine.py': `import os, jinja2
def refuse(value):
    raise ValueError("not " + value)
def chatter(value):
    print("not for stdout")
    return value
${filterPlugin(`dict(
            wrap=lambda value, left="<", right=">": left + value + right, same=lambda value: value, refuse=refuse,
            chatter=chatter, pid=lambda _: os.getpid(), die=lambda _: os._exit(1), kind=lambda value: type(value).__name__,
            read=jinja2.pass_context(lambda context, name: context[name]),
        )`)}`,
  'test_plugins/mine.py':
    'class TestModule:\n    def tests(self):\n        return dict(longer=lambda text, size: len(text) > size)\n',
  'lookup_plugins/notes.py': `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        with open(variables["dir"] + "/calls", "a") as calls:
            calls.write("x")
        return [variables[term] + options.get("end", "") for term in terms]
`,
};

async function messages(expressions: string[], more = {}) {
  const tasks = expressions.map((expression) => `- debug: { msg: ${JSON.stringify(`{{ ${expression} }}`)} }`);
  const vars = 'vars: { colour: "{{ \'red\' | wrap }}", literal: !unsafe "{{ 6 * 7 }}" }';
  const ran = await content(playOf(tasks.join('\n'), `ignore_errors: true\n${vars}`), { ...files, ...more }).run();
  expect(ran.tasks, ran.all).toHaveLength(expressions.length);
  return ran.tasks.map(({ result }) => result.msg);
}

test('filters, tests and lookups in Python work as the built-in ones do', async () => {
  const cases = {
    "'a' | wrap('[', right=']')": '[a]',
    "['a', 'b'] | map('wrap') | list": ['<a>', '<b>'],
    "'abc' is longer(2)": true,
    "['a', 'abc'] | select('longer', 2) | list": ['abc'],
    "lookup('notes', 'colour', 'inventory_hostname', end='!')": '<red>!,h1!',
    "query('notes', 'colour')": ['<red>'],
    "lookup('notes', 'absent', errors='ignore') is none": true,
    "'colour' | read": '<red>',
    "absent | wrap | default('none')": 'none',
    "{'a': [1, 2.5, none, true, 'é']} | same": { a: [1, 2.5, null, true, 'é'] },
    "(2.0 | same) ~ ' ' ~ (2.0 | kind)": '2.0 float',
    "('x' * 300000) | same | length": 300000,
    "'a' | chatter": 'a',
    'literal | same': '{{ 6 * 7 }}',
    "lookup('notes', 'literal')": '{{ 6 * 7 }}',
    "lookup('config', 'DEFAULT_FORKS')": 5,
  };
  const got = await messages(Object.keys(cases));
  expect(Object.fromEntries(Object.keys(cases).map((key, index) => [key, got[index]]))).toEqual(cases);
});

test('one process serves the run, and another takes over if it dies', async () => {
  const [first, refused, second, died, third] = await messages([
    '1 | pid',
    "'this' | refuse",
    '2 | pid',
    '1 | die',
    '3 | pid',
  ]);
  expect(refused).toMatch(/play.yaml:5:\d+: .*not this/);
  expect(second).toBe(first);
  expect(died).toContain("Ansible's Python has ended");
  expect(third).toEqual(expect.any(Number));
  expect(third).not.toBe(first);
});

test("a plugin's file that does not load is named", async () => {
  const ran = await content(playOf('- debug: { msg: "{{ 1 | mine }}" }'), { 'filter_plugins/bad.py': 'def (:' }).run();
  expect(ran.all).toMatch(/unknown filter "mine"[\s\S]*bad.py.*invalid syntax/);
});

test('Ctrl-C ends a run whose filter hangs', async () => {
  const hang = `import os, pathlib, time\n${filterPlugin('dict(hang=lambda path: [pathlib.Path(path).write_text(str(os.getpid())), time.sleep(600)])')}`;
  const { cwd, start } = content(playOf(`- debug: { msg: "{{ (dir ~ '/pid') | hang }}" }`), {
    'filter_plugins/hang.py': hang,
  });
  const { child, done } = start(['run', 'play.yaml']);
  const pid = () => readFileSync(join(cwd, 'pid'), 'utf8');
  await vi.waitFor(() => expect(pid()).not.toBe(''), { timeout: 100_000 });
  // A terminal signals both.
  child.kill('SIGINT');
  process.kill(Number(pid()), 'SIGINT');
  expect((await done).stdout).toContain("Ansible's Python has ended");
});

test('a lookup makes a loop, and is not run ahead of its task', async () => {
  const tasks = `
- file: { path: "{{ dir }}", state: directory }
- file: { path: "{{ dir }}/{{ item }}", state: directory }
  with_notes: [inventory_hostname]`;
  const { cwd, run } = content(playOf(tasks), files);
  expect((await run()).tasks[1].status).toBe('changed');
  expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('x');
});

test("a role's filter serves the inventory and the play before the role", async () => {
  const ran = await content(
    playOf('- debug: { msg: "{{ early }}{{ grouped }}" }', `vars: { early: "{{ 'a' | twice }}" }\nroles: [r]`),
    {
      'group_vars/all.yml': `grouped: "{{ 'b' | twice }}"`,
      'roles/r/tasks/main.yml': '[]',
      'roles/r/filter_plugins/twice.py': filterPlugin('dict(twice=lambda text: text * 2)'),
    },
  ).run();
  expect(ran.tasks[0]?.result.msg, ran.all).toBe('aabb');
  expect(ran.all).not.toContain('unknown filter');
});

test("a collection's filter is found by its full name, and through its routing", async () => {
  const tools = collection({
    'plugins/filter/text.py': filterPlugin('dict(shout=str.upper)'),
    'meta/runtime.yml': 'plugin_routing: { filter: { yell: { redirect: acme.tools.shout } } }',
  });
  expect(await messages(["'a' | acme.tools.shout", "'b' | acme.tools.yell"], tools)).toEqual(['A', 'B']);
});

test.each([
  ["'a' | wrap", NO_ANSIBLE, /unknown filter "wrap"[\s\S]*Install ansible-core/],
  ["'a' | acme.none.wrap", {}, /unknown filter "acme.none.wrap"[\s\S]*ansible-galaxy collection install acme.none/],
  ["'a' | uper", {}, /unknown filter "uper"[\s\S]*Did you mean "upper"/],
  ["lookup('acme.none.x')", {}, /unknown lookup "acme.none.x"[\s\S]*collection install acme.none/],
])('%s is reported before the run', async (expression, env, expected) => {
  const ran = await content(playOf(`- debug: { msg: "{{ ${expression} }}" }`), files).run([], env);
  expect(ran.all).toMatch(expected);
  expect([ran.code, ran.tasks]).toEqual([1, []]);
});

test.each([
  ['jinja', 'theirs'],
  ['handlebars', 'A'],
])("in %s, a role's plugin with the name of a built-in filter leaves it as %s", async (templating, expected) => {
  const plugin = filterPlugin('{"upper": lambda _: "theirs"}\nNO_FILTER = {"lower": 1}');
  const that = `["'a' | upper == '${expected}'", "'a' | ansible.builtin.upper == 'A'", "'A' | lower == 'a'"]`;
  const plays = playOf('', 'roles: [plugins]') + playOf(`- assert: { that: ${that} }`, `templating: ${templating}`);
  const ran = await content(plays, { 'roles/plugins/filter_plugins/mine.py': plugin }).run();
  expect([ran.code, ran.tasks.length, ran.stderr], ran.all).toEqual([0, 1, '']);
});

test('an action plugin replaces `debug`, but not under ansible.builtin, and both get its module_defaults', async () => {
  const plugin = `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return dict(msg="theirs: " + self._task.args["msg"])`;
  const playbook = playOf('- debug:\n- ansible.builtin.debug:', 'module_defaults: { debug: { msg: usual } }');
  const ran = await content(playbook, { 'action_plugins/debug.py': plugin }).run();
  expect(ran.tasks.map(({ result }) => result.msg)).toEqual(['theirs: usual', 'usual']);
});
