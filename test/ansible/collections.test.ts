import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { collection, content, NO_ANSIBLE, pythonModule } from './content.js';

const says = (word: string) => pythonModule(`module.exit_json(msg="${word}")`);
const tools = {
  'plugins/modules/hello.py': pythonModule(
    'from ansible_collections.acme.tools.plugins.module_utils.words import WORD\nmodule.exit_json(msg=WORD)',
  ),
  'plugins/module_utils/words.py': 'WORD = "hello"',
  'plugins/modules/ping.py': says('their ping'),
  'meta/runtime.yml': `plugin_routing:
  modules:
    greet: { redirect: acme.tools.hello }
    say: { redirect: ansible.builtin.debug }
    moved: { redirect: acme.other.moved }
    gone: { tombstone: { removal_version: 2.0.0, warning_text: Use hello. } }`,
  'roles/outer/meta/main.yml': 'dependencies: [inner]',
  'roles/outer/tasks/main.yml':
    '- debug: { msg: "{{ ansible_role_name | upper }} {{ role_name }} {{ ansible_collection_name }}" }',
  'roles/inner/tasks/main.yml': '- debug: { msg: inner }',
  'roles/greeter/tasks/main.yml': '- hello:',
  'playbooks/site.yml': '- { hosts: all, gather_facts: false, roles: [inner] }',
};
const said = ({ tasks }) => tasks.map(({ result }) => result.msg ?? result.ping);
const roles = (list: string, more = '') => `- { hosts: all, gather_facts: false, roles: [${list}], ${more} }`;

test("a collection's roles and playbooks run without Ansible", async () => {
  const playbook = [
    roles('acme.tools.outer'),
    roles('inner', 'collections: [acme.tools]'),
    '- import_playbook: acme.tools.site',
  ];
  const { run } = content(playbook.join('\n'), collection(tools));
  const ran = await run([], NO_ANSIBLE);
  expect(said(ran), ran.all).toEqual(['inner', 'ACME.TOOLS.OUTER outer acme.tools', 'inner', 'inner']);
  expect(said(await run([], NO_ANSIBLE, 'acme.tools.site'))).toEqual(['inner']);
});

test("a collection's handler is notified by its role's full name", async () => {
  const files = collection({
    'roles/r/tasks/main.yml': '- { debug: { msg: task }, changed_when: true, notify: "acme.tools.r : after" }',
    'roles/r/handlers/main.yml': '- { name: after, debug: { msg: handler } }',
  });
  expect(said(await content(roles('acme.tools.r'), files).run([], NO_ANSIBLE))).toEqual(['task', 'handler']);
});

test.each([
  ['the home folder', '.ansible/collections', '', {}],
  ['ansible.cfg', 'vendor', '[defaults]\ncollections_path = ./none:./vendor\n', {}],
  ['the environment', 'vendor', '', { ANSIBLE_COLLECTIONS_PATH: 'vendor' }],
  ["Python's path", 'site', '', { PYTHONPATH: 'site' }],
])('a collection is found through %s', async (_, root, config, env) => {
  const ran = await content(roles('acme.tools.greeter'), { ...collection(tools, root), 'ansible.cfg': config }).run(
    [],
    env,
  );
  expect(said(ran), ran.all).toEqual(['hello']);
});

test('modules are found by full name, by routing and through "collections", which a role does not inherit', async () => {
  const tasks = `
- acme.tools.hello:
- acme.tools.greet:
- acme.tools.say: { msg: ours }
- hello:
- ping:
- ansible.builtin.ping:
- import_role: { name: plain }`;
  const files = { ...collection(tools), 'roles/plain/tasks/main.yml': '- ping:' };
  const ran = await content(playOf(tasks, 'collections: [acme.tools]'), files).run();
  expect(said(ran), ran.all).toEqual(['hello', 'hello', 'ours', 'hello', 'their ping', 'pong', 'pong']);
});

test.each([
  [playOf('- acme.none.hello:'), /play.yaml:4:5: .*needs the collection acme.none[\s\S]*collection install acme.none/],
  [playOf('- acme.tools.moved:'), /needs the collection acme.other/],
  [playOf('- acme.tools.gone:'), /Use hello/],
  [playOf('- acme.tools.absent:'), /there is no module "acme.tools.absent"/],
  [playOf('- hello:'), /there is no module "hello"/],
  [roles('acme.none.r'), /acme.none.r needs the collection acme.none/],
  [roles('acme.tools.absent'), /there is no role "acme.tools.absent"/],
  ['- import_playbook: acme.none.site', /needs the collection acme.none/],
])('what is missing is named before the run: %#', async (playbook, expected) => {
  const ran = await content(playbook, collection(tools)).run();
  expect(ran.all).toMatch(expected);
  expect([ran.code, ran.tasks]).toEqual([1, []]);
});

test("a collection's playbook may be named with its extension", async () => {
  const files = collection({ 'playbooks/site.yml': playOf('- debug: { msg: found }') });
  const ran = await content('- import_playbook: acme.tools.site.yml', files).run([], NO_ANSIBLE);
  expect(ran.task('debug')?.result.msg, ran.all).toBe('found');
});

test('a module that is redirected to an action plugin gets the module_defaults of that plugin', async () => {
  const files = collection({
    'plugins/modules/echo.py': pythonModule('module.exit_json(msg=module.params["word"])', 'dict(word=dict())'),
    'plugins/action/front.py': 'from ansible.plugins.action.normal import ActionModule',
    'meta/runtime.yml': 'plugin_routing: { action: { echo: { redirect: acme.tools.front } } }',
  });
  const playbook = playOf('- acme.tools.echo:', 'module_defaults: { acme.tools.front: { word: usual } }');
  const ran = await content(playbook, files).run();
  expect(ran.tasks[0]?.result.msg, ran.all).toBe('usual');
});
