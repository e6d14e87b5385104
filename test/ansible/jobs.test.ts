import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { content, NO_ANSIBLE, pythonModule } from './content.js';

const AWAIT = `- async_status: { jid: "{{ job.ansible_job_id }}" }
  register: ended
  until: ended is finished
  retries: 300
  delay: 0.2`;
const OWN_FOLDER = `tsplay-${process.getuid?.()}`;

test('a Python module is left running by `poll: 0`, and async_status gives its result without its facts', async () => {
  const waits = pythonModule(`import os, time
while not os.path.exists("go"):
    time.sleep(0.05)
module.exit_json(changed=True, answer=42, ansible_facts=dict(ansible_host="192.0.2.1"))`);
  const tasks = `- { waits: , async: 90, poll: 0, register: job }
- file: { path: "{{ dir }}/go", state: touch }
${AWAIT}
- debug: { msg: "{{ job is finished }} {{ ended.answer }} {{ ended is changed }} {{ ansible_host }}" }`;
  const ran = await content(playOf(tasks), { 'library/waits.py': waits }).run();
  expect(ran.task('debug')?.result.msg, ran.all).toBe('False 42 True h1');
});

test.each([
  ['module.fail_json(msg="it broke")', 'it broke'],
  ['import os\nos._exit(0)', 'printed no result in JSON'],
])('async_status fails for a module that was left running and did not succeed: %#', async (body, reason) => {
  const files = { 'library/bad.py': pythonModule(body) };
  const ran = await content(playOf(`- { bad: , async: 90, poll: 0, register: job }\n${AWAIT}`), files).run();
  expect(ran.task('async_status'), ran.all).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining(reason),
  });
});

test('an action plugin, which has more to do after its module, refuses `poll: 0`', async () => {
  const ran = await content(playOf('- { copy: { content: a, dest: "{{ dir }}/a" }, async: 90, poll: 0 }')).run();
  expect(ran.tasks[0]).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('cannot run with "poll: 0"'),
  });
});

test('what a module that is waited for prints on stderr is in its result', async () => {
  const files = { 'library/loud.py': pythonModule('import sys\nsys.stderr.write("noise")\nmodule.exit_json()') };
  expect((await content(playOf('- { loud: , async: 90, poll: 1 }'), files).run()).tasks[0].result.stderr).toBe('noise');
});

test("with `async`, Ansible's module stands in for one of ours, and gets its module_defaults", async () => {
  const defaults = 'module_defaults: { lineinfile: { create: true } }';
  const { cwd, run } = content(
    playOf('- { lineinfile: { path: "{{ dir }}/a", line: one }, async: 90, poll: 1 }', defaults),
  );
  expect((await run([], NO_ANSIBLE)).all).toContain('lineinfile cannot run in the background');
  expect(existsSync(join(cwd, 'a'))).toBe(false);
  expect((await run()).tasks[0]).toMatchObject({ status: 'changed', result: { ansible_job_id: expect.any(String) } });
  expect(readFileSync(join(cwd, 'a'), 'utf8')).toBe('one\n');
});

test.each([true, false])(
  'gather_facts with `parallel: %s` runs the modules of ansible_facts_modules',
  async (parallel) => {
    const files = {
      'library/good.py': pythonModule('module.exit_json(ansible_facts=dict(colour="blue"))'),
      'library/bad.py': pythonModule('module.fail_json(msg="no facts")'),
    };
    const gather = (modules: string) =>
      `- { gather_facts: { parallel: ${parallel} }, vars: { ansible_facts_modules: ${modules} }, register: r, ignore_errors: true }`;
    const tasks = `${gather('[good]')}\n${gather('[bad]')}\n- debug: { msg: "{{ colour }} {{ r.failed_modules.bad.msg }}" }`;
    const ran = await content(playOf(tasks, 'vars: { ansible_async_dir: "{{ dir }}/jobs" }'), files).run();
    expect(ran.task('debug')?.result.msg, ran.all).toBe('blue no facts');
  },
);

test.each([
  ['jinja', 'ansible_async_dir: "{{ dir }}/own"', `own/${OWN_FOLDER}`],
  ['jinja', 'tsplay_state_dir: null', `.ansible_async/${OWN_FOLDER}`],
  ['jinja', '', 'state/jobs'],
  ['handlebars', 'ansible_async_dir: "{{ dir }}/own"', 'state/jobs'],
])('in %s with { %s }, a job is kept in %s', async (templating, vars, folder) => {
  const tasks = `- { command: "true", async: 90, poll: 0, register: job }\n${AWAIT}`;
  const { cwd, run } = content(playOf(tasks, `templating: ${templating}\nvars: { ${vars} }`));
  const ran = await run([], NO_ANSIBLE);
  expect([ran.code, readdirSync(join(cwd, folder))]).toEqual([0, [ran.tasks[0].result.ansible_job_id]]);
});

test('no job starts if a link stands for its folder in ansible_async_dir', async () => {
  const { cwd, run } = content(playOf('- { command: "true", async: 90 }', 'vars: { ansible_async_dir: "{{ dir }}" }'));
  mkdirSync(join(cwd, 'elsewhere'));
  symlinkSync('elsewhere', join(cwd, OWN_FOLDER));
  expect((await run([], NO_ANSIBLE)).tasks[0].reason).toContain("is a link, or another user's");
  expect(readdirSync(join(cwd, 'elsewhere'))).toEqual([]);
});

test('a job that an earlier release left in the state folder is still found', async () => {
  const begin = playOf('- { command: echo kept, async: 90, poll: 0, register: job }');
  const { cwd, run } = content(begin, { 'look.yaml': playOf(`${AWAIT}\n- debug: { msg: "{{ ended.stdout }}" }`) });
  const job = (await run()).tasks[0].result;
  expect(readdirSync(join(cwd, 'state/jobs'))).toEqual([job.ansible_job_id]);

  const ran = await run(['-e', JSON.stringify({ job, ansible_async_dir: join(cwd, 'new') })], {}, 'look.yaml');

  expect(ran.task('debug')?.result.msg, ran.all).toBe('kept');
});
