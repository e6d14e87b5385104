import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ansibleBin } from '../support/ansible.js';
import { playOf } from '../support/play.js';
import { findProgram } from '../support/programs.js';
import { KEEP_MODULE } from '../support/python.js';
import { startSshd } from '../support/sshd.js';
import { content, NO_ANSIBLE, pythonModule } from './content.js';

const library = { 'library/keep.py': KEEP_MODULE };
const keep = '- keep: { path: "{{ dir }}/{{ inventory_hostname }}", text: "for {{ inventory_hostname }}" }';

test('a module in library/ checks, shows its diff, applies and converges, on each host with its own arguments', async () => {
  const { cwd, run } = content(playOf(keep), library, 3);
  const checked = await run(['--check', '--diff']);
  expect(checked.task('ansible.legacy.keep', 'h2'), checked.all).toMatchObject({
    status: 'changed',
    diffs: [{ path: `${cwd}/h2`, before: '', after: 'for h2' }],
  });
  expect(existsSync(join(cwd, 'h2'))).toBe(false);
  expect((await run()).tasks.map(({ status }) => status)).toEqual(['changed', 'changed', 'changed']);
  expect(['h1', 'h2', 'h3'].map((host) => readFileSync(join(cwd, host), 'utf8'))).toEqual([
    'for h1',
    'for h2',
    'for h3',
  ]);
  expect((await run()).tasks.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok']);
});

test('a finished diff is taken apart, and a huge number keeps its digits', async () => {
  const body =
    'module.exit_json(changed=True, serial=2**70, diff=dict(prepared="--- a\\n+++ b\\n@@ -1,2 +1,2 @@\\n k\\n-1\\n+2\\n"))';
  const ran = await content(playOf('- mine:'), { 'library/mine.py': pythonModule(body) }).run(['--diff']);
  expect(ran.tasks).toMatchObject([
    { diffs: [{ before: 'k\n1\n', after: 'k\n2\n' }], result: { serial: '1180591620717411303424' } },
  ]);
});

test('a module with no check mode is skipped under --check', async () => {
  const touch = pythonModule('open("touched", "w")\nmodule.exit_json(changed=True)');
  const { cwd, run } = content(playOf('- touch:'), { 'library/touch.py': touch });
  expect((await run(['--check'])).tasks).toMatchObject([{ status: 'skipped' }]);
  expect(existsSync(join(cwd, 'touched'))).toBe(false);
});

test('over SSH each call is one round trip, finding Python included', async () => {
  const sshd = await startSshd();
  try {
    const roundTrips = async (calls: number) => {
      const tasks = Array(calls).fill('- keep: { path: "{{ playbook_dir }}/file", text: a }').join('\n');
      const inventory = JSON.stringify({ all: { hosts: { h1: sshd.hostVars(1) } } });
      const path = `environment: { PATH: "${join(ansibleBin('ansible'), '..')}:/usr/bin:/bin" }`;
      const ran = await content(playOf(tasks, path), { ...library, 'inventory.yaml': inventory }).run();
      expect(ran.code, ran.all).toBe(0);
      return ran.events.at(-1).stats.h1.roundTrips;
    };
    const one = await roundTrips(1);
    expect(one).toBeLessThanOrEqual(2);
    expect((await roundTrips(4)) - one).toBe(3);
  } finally {
    await sshd.stop();
  }
});

test.skipIf(process.getuid() !== 0 || !findProgram('sudo') || !existsSync('/usr/bin/python3'))(
  'become and environment reach the module',
  async () => {
    const task = `- keep: { path: /nonexistent, text: "" }
  become: true
  become_user: nobody
  environment: { COLOUR: red }
  vars: { ansible_python_interpreter: /usr/bin/python3 }`;
    const ran = await content(playOf(task), library).run();
    expect(ran.tasks[0].result, ran.all).toMatchObject({ uid: 65534, colour: 'red' });
  },
);

test('no_log hides the task and reaches the module, and a no_log argument is never shown', async () => {
  const tasks = `
- { keep: { path: "{{ dir }}/a", text: hush-hush }, no_log: true, register: hidden }
- assert: { that: hidden.quiet }
- keep: { path: "{{ dir }}/b", text: b, token: very-private }`;
  const ran = await content(playOf(tasks), library).run(['--diff']);
  expect(ran.code, ran.all).toBe(0);
  expect(ran.all).not.toMatch(/hush-hush|very-private/);
});

test("a role's module uses its module_utils, returns facts and warnings, and notifies", async () => {
  const body = `from ansible.module_utils.shade import SHADE
module.warn("mind the paint")
module.exit_json(changed=True, half=2.0, ansible_facts=dict(shade=SHADE, ansible_host="192.0.2.1"))`;
  const ran = await content('- { hosts: all, gather_facts: false, roles: [paint] }', {
    'roles/paint/library/paint.py': pythonModule(body),
    'roles/paint/module_utils/shade.py': 'SHADE = "{{ 6 * 7 }}"',
    'roles/paint/tasks/main.yml': '- { paint: , register: painted, notify: dry }',
    'roles/paint/handlers/main.yml': `- { name: dry, debug: { msg: "{{ shade }} {{ painted.half }} {{ ansible_host | default('h1') }}" } }`,
  }).run();
  expect(ran.task('dry')?.result.msg, ran.all).toBe('{{ 6 * 7 }} 2.0 h1');
  expect(ran.said).toContain('mind the paint');
});

test('a module of ansible.builtin that is not built in runs, and so does one in another language', async () => {
  const key = 'example.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl';
  const tasks = `
- ansible.builtin.known_hosts: { path: "{{ dir }}/known", name: example.test, key: "${key}" }
- { name: echo, echo: { word: hello } }`;
  const echo = '#!/bin/sh\n# WANT_JSON\nprintf \'{"given": %s}\' "$(cat "$1")"\n';
  const { cwd, run } = content(playOf(tasks), { 'library/echo': echo });
  const ran = await run();
  expect(ran.task('echo')?.result.given.word, ran.all).toBe('hello');
  expect(readFileSync(join(cwd, 'known'), 'utf8')).toBe(`${key}\n`);
});

test("an action plugin reads tsplay's variables and runs modules", async () => {
  const action = `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        text = task_vars["hostvars"]["h2"]["inventory_hostname"] + open(self._find_needle("files", "tail")).read()
        return self._execute_module("keep", dict(path=task_vars["vars"]["dir"] + "/out", text=text), task_vars=task_vars)
`;
  const files = { ...library, 'action_plugins/relay.py': action, 'files/tail': '!' };
  const { cwd, run } = content(playOf('- { relay: , run_once: true }', 'vars: { unread: "{{ 1 / 0 }}" }'), files, 2);
  const ran = await run();
  expect(ran.tasks[0].status, ran.all).toBe('changed');
  expect(readFileSync(join(cwd, 'out'), 'utf8')).toBe('h2!');
});

test.each([
  ['says that it failed', 'module.fail_json(msg="no paint")', /^no paint$/],
  ['raises', 'raise ValueError("no paint")', /no paint/],
  ['returns a bad status', 'module.exit_json(rc=3, msg="three")', /^three$/],
])('a module that %s fails the task', async (_, body, message) => {
  const ran = await content(playOf('- mine:'), { 'library/mine.py': pythonModule(body) }).run();
  expect(ran.tasks).toMatchObject([{ status: 'failed', result: { msg: expect.stringMatching(message) } }]);
});

test.each([
  ['nothing', 'pass', /no result in JSON/],
  ['text', 'print("all is well")', /no result in JSON.*\nstdout: all is well/],
  ['half an answer', 'print(\'{"changed": fal\')', /no result in JSON.*\nstdout: \{"changed": fal/],
  ['a list', 'print("[]")', /no result in JSON/],
])('a module that prints %s fails, whatever failed_when says', async (_, body, message) => {
  const ran = await content(playOf('- { mine: , failed_when: false }'), {
    'library/mine.py': pythonModule(body),
  }).run();
  expect(ran.tasks).toMatchObject([{ status: 'failed', result: { msg: expect.stringMatching(message) } }]);
});

test('a task that times out does not disturb the next one', async () => {
  const files = { ...library, 'library/slow.py': pythonModule('import time\ntime.sleep(600)') };
  const ran = await content(playOf(`- { slow: , timeout: 1, ignore_errors: true }\n${keep}`), files).run();
  expect(ran.tasks[0].result.msg).toContain('timed out');
  expect(ran.tasks[1].status).toBe('changed');
});

test('a host without Python is told what to install', async () => {
  const named = await content(playOf(keep), library).run(['-e', 'ansible_python_interpreter=/opt/none/python3']);
  expect(named.tasks[0].result.msg).toMatch(/needs \/opt\/none\/python3 on the host.*Install python3/);

  // The list of places to look is Ansible's, and holds /usr/bin/python3.
  const fallback = { ansible_python_interpreter: 'auto', ansible_interpreter_python_fallback: ['python0'] };
  const found = await content(playOf(keep), library).run(['-e', JSON.stringify(fallback)]);
  expect(found.tasks[0].result.msg).toMatch(/needs Python on the host.*Install python3/);
});

test('without Ansible, a Python module is refused before anything runs', async () => {
  const { cwd, run } = content(playOf(`- file: { path: "{{ dir }}/early", state: touch }\n${keep}`), library);
  const ran = await run([], NO_ANSIBLE);
  expect(ran.code).toBe(1);
  expect(ran.all).toMatch(/play.yaml:5:5: error: the module keep needs Ansible[\s\S]*Install ansible-core/);
  expect(existsSync(join(cwd, 'early'))).toBe(false);
});

test('Ansible is found behind a wrapper, and is not started by a run that has no need of it', async () => {
  const native = playOf('- file: { path: "{{ dir | trim }}/made", state: touch }');
  const { cwd, run } = content(playOf(keep), { ...library, 'native.yaml': native });
  mkdirSync(join(cwd, 'bin'));
  const wrapper = join(cwd, 'bin/ansible-playbook');
  writeFileSync(wrapper, `#!/bin/sh\ntouch ${cwd}/asked\nexec ${cwd}/real/ansible-playbook "$@"\n`);
  chmodSync(wrapper, 0o755);
  symlinkSync(join(ansibleBin('ansible'), '..'), join(cwd, 'real'));
  const env = { TSPLAY_ANSIBLE_BIN: join(cwd, 'bin') };
  expect((await run([], env, 'native.yaml')).code).toBe(0);
  expect(existsSync(join(cwd, 'asked'))).toBe(false);
  expect((await run([], env)).tasks[0].status).toBe('changed');
});

test("an action plugin may evaluate the task's own text, but not a host's, and first_found goes by its name", async () => {
  const tasks = `
- { name: own, show_var: { var: item }, with_first_found: [found] }
- { command: "echo 6 * 7", register: answer }
- { name: theirs, show_var: { var: "{{ answer.stdout }}" } }`;
  const files = {
    'action_plugins/show_var.py': 'from ansible.plugins.action.debug import ActionModule\n',
    'vars/found': '',
  };
  const ran = await content(playOf(tasks), files).run();
  expect([ran.task('own').status, ran.task('theirs').status], ran.all).toEqual(['ok', 'failed']);
  expect(ran.task('own').items[0].label).toMatch(/vars\/found$/);
});

test('with `async` a module runs as a job, which ends at its limit and leaves no arguments behind', async () => {
  const files = { ...library, 'library/slow.py': pythonModule('import time\ntime.sleep(600)') };
  const { cwd, run } = content(playOf(`${keep}\n  async: 60\n  poll: 1\n- { slow: , async: 1, poll: 1 }`), files);
  const [kept, slow] = (await run()).tasks;
  expect(kept).toMatchObject({ status: 'changed', result: { finished: true, ansible_job_id: expect.any(String) } });
  expect(readFileSync(join(cwd, 'h1'), 'utf8')).toBe('for h1');
  expect(slow).toMatchObject({ status: 'failed', reason: expect.stringContaining('its limit of 1 s') });
  expect(readdirSync(join(cwd, 'state/jobs'))).toEqual([]);
});
