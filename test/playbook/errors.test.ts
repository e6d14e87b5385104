import { describe, expect, test } from 'vitest';
import { tsplay } from '../support/cli.js';
import { playOf, project } from '../support/play.js';

const faultsOf = (tasks, files = {}, more = '') => project(playOf(tasks, more), { files }).faults();

test('every fault is reported together, with its place and fix, before any host is touched', async () => {
  const { dir, read } = project(
    `- hosts: all
  rolez: []
  roles: [wbe]
  tasks:
    - copy: { content: x, dest: "{{ dir }}/touched" }
    - copy:
        content: x
        dset: /tmp/x
    - cpoy: {}
    - command: "true"
      notfy: x
    - copy: { src: absent.txt, dest: /tmp/x }
      notify: restart wbe
    - debug: { msg: "{{#if x}}" }
  handlers:
    - { name: restart web, debug: }
`,
    { files: { 'roles/web/tasks/main.yaml': '[]' } },
  );
  const { code, stdout, stderr } = await tsplay(['run', 'play.yaml', '--output', 'json'], { cwd: dir });
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  for (const expected of [
    /play\.yaml:2:3: error: a play has no keyword "rolez".*?Did you mean "roles"/s,
    /play\.yaml:3:11: error: there is no role "wbe".*?Did you mean "web"/s,
    /play\.yaml:8:9: error: copy has no argument "dset"\n {2}8 \| {9}dset: \/tmp\/x\n {4}\| {9}\^{4}\n {2}Did you mean "dest"/,
    /play\.yaml:9:7: error: there is no module "cpoy".*?Did you mean "copy"/s,
    /play\.yaml:11:7: error: a task has no keyword "notfy".*?Did you mean "notify"/s,
    /play\.yaml:12:20: error: there is no file "absent.txt"/,
    /play\.yaml:13:15: error: there is no handler "restart wbe".*?Did you mean "restart web"/s,
    /play\.yaml:14:\d+: error/,
  ]) {
    expect(stderr).toMatch(expected);
  }
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(read('touched')).toBeUndefined();
});

describe('a task is refused', () => {
  test.each([
    ['- name: nothing', /calls no module/],
    ['- { command: a, shell: b }', /calls both command and shell/],
    ['- just text', /a task must be a mapping/],
    ['- file: { state: absent }', /file needs the argument "path"/],
    ['- file: { path: /x, state: presnt }', /must be one of/],
    ['- file: { path: /x, dest: /y }', /given "path" twice/],
    ['- file: path=/x stat=absent', /no argument "stat".*Did you mean "state"/],
    ['- file: /x', /file cannot take "\/x"/],
    ['- { command: { cmd: a, argv: [b] } }', /cannot take "cmd" and "argv" together/],
    ['- { debug: , when: "a ==" }', /play.yaml:4:\d+/],
    ['- { debug: , become: perhaps }', /"become" of a task must be true or false/],
    ['- { debug: , become_method: su }', /"become_method".*sudo/],
    ['- { debug: , loop: things }', /"loop" must be a list.*\{\{ things \}\}/],
    ['- { debug: , with_itmes: [] }', /Did you mean "with_items"/],
    ['- { debug: , loop: [], loop_control: { lable: x } }', /Did you mean "label"/],
    ['- { debug: , register: a-b }', /not a valid variable name/],
    ['- { debug: , listen: x }', /only a handler can listen/],
    ['- { debug: , async: 5 }', /cannot run in the background/],
    ['- { debug: , skip_reason: why }', /there is none here/],
    ['- { block: [], loop: [1] }', /a block has no keyword "loop"/],
    ['- { rescue: [] }', /need a "block"/],
    ['- meta: flush_handler', /Did you mean "flush_handlers"/],
    ['- import_tasks: absent.yaml', /there is no file "absent.yaml"/],
    ['- include_tasks: absent.yaml', /there is no file "absent.yaml"/],
    ['- include_role: { name: absent }', /there is no role "absent"/],
    ['- import_tasks: "{{ per_host }}.yaml"', /per_host.*before any host is known/],
  ])('%s', async (task, expected) => {
    expect(await faultsOf(task)).toEqual([expect.stringMatching(expected)]);
  });
});

test('keywords that an include would not pass on are refused', async () => {
  const files = { 'more.yaml': '- debug:' };
  expect(await faultsOf('- { include_tasks: more.yaml, become: true }', files)).toEqual([
    expect.stringMatching(/under "apply"/),
  ]);
  expect(await faultsOf('- { import_tasks: more.yaml, loop: [1] }', files)).toEqual([
    expect.stringMatching(/Use include_tasks/),
  ]);
});

test('faults inside an included file and a template file are found before the run', async () => {
  const files = { 'more.yaml': '- cpoy: {}', 'templates/a.hbs': 'fine\n{{ to_jsno x }}\n' };
  expect(await faultsOf('- include_tasks: more.yaml\n- template: { src: a.hbs, dest: /tmp/a }', files)).toEqual([
    expect.stringMatching(/^more.yaml:1:3 there is no module/),
    expect.stringMatching(/^templates\/a.hbs:2:\d+ .*to_json/),
  ]);
});

test("an Ansible role's include for another system only warns, and fails the host that reaches it", async () => {
  const files = {
    'roles/r/meta/main.yml': 'galaxy_info: {}',
    'roles/r/tasks/main.yml': '- include_tasks: bsd.yml\n  when: bsd | bool',
    'roles/r/tasks/bsd.yml': '- pkgng: { name: x }',
  };
  const { play } = project('- { hosts: all, gather_facts: false, roles: [r] }', { files });
  expect(await play({ extraVars: ['bsd=no'] })).toMatchObject({
    exitCode: 0,
    said: expect.stringMatching(/will fail.*pkgng/),
  });
  expect((await play({ extraVars: ['bsd=yes'] })).tasks[0]).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/bsd.yml:1:3/),
  });
});

test('circles of imports, roles and playbooks end in an error', async () => {
  expect(
    await faultsOf('- import_tasks: a.yaml', {
      'a.yaml': '- import_tasks: b.yaml',
      'b.yaml': '- import_tasks: a.yaml',
    }),
  ).toEqual([expect.stringMatching(/^b.yaml:1:17 a.yaml imports itself/)]);
  const roles = { 'roles/a/meta/main.yaml': 'dependencies: [b]', 'roles/b/meta/main.yaml': 'dependencies: [a]' };
  expect(await faultsOf('- debug:', roles, 'roles: [a]')).toEqual([expect.stringMatching(/a -> b -> a/)]);
  expect(await project('- import_playbook: play.yaml').faults()).toEqual([expect.stringMatching(/in a circle/)]);
});

test('an include that never ends fails at the depth limit', async () => {
  const { exitCode, tasks } = await project(playOf('- include_tasks: a.yaml'), {
    files: { 'a.yaml': '- include_tasks: a.yaml' },
  }).play();
  expect(exitCode).toBe(2);
  expect(tasks.at(-1).reason).toMatch(/more than 100 deep/);
});

test('a loop over the limit is refused before its first item', async () => {
  const { tasks } = await project(playOf(`- { debug: , loop: '{{ expr "range(100001) | list" }}' }`)).play();
  expect(tasks).toMatchObject([{ status: 'failed', reason: expect.stringMatching(/limit/) }]);
});

test.each([
  ['', /has no plays/],
  ['hosts: all', /a playbook must be a list/],
  ['- tasks: []', /has no "hosts"/],
  ['- { hosts: all, serial: some }', /"serial" takes numbers/],
  ['- { hosts: wbe }', /no host or group is named "wbe".*Did you mean "web"/],
  ['- { hosts: all, vars_files: [absent.yaml] }', /there is no file/],
])('the playbook %j is refused', async (playbook, expected) => {
  expect(await project(playbook).faults()).toEqual([expect.stringMatching(expected)]);
});

test('a file that an earlier task makes may be missing at the start', async () => {
  const { play, read } = project(
    playOf('- copy: { content: made, dest: "{{ dir }}/made.txt" }\n- copy: { src: made.txt, dest: "{{ dir }}/out" }'),
  );
  await play();
  expect(read('out')).toBe('made');
});

test('an undefined variable names itself and its place, and fails only the hosts that lack it', async () => {
  const { play } = project(playOf('- name: use\n  debug:\n    msg: "{{ colour }}"'), {
    hosts: 2,
    files: { 'host_vars/h2.yaml': 'colour: red' },
  });
  const { task, exitCode } = await play();
  expect(exitCode).toBe(2);
  expect(task('use', 'h1').reason).toMatch(/play.yaml:6:\d+: .*colour/);
  expect(task('use', 'h2').result.msg).toBe('red');
});
