import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { encrypt } from '../../src/vars/vault.js';
import { tsplay, workspace } from '../support/cli.js';

const vault = (text: string): string => encrypt(Buffer.from(text), { password: Buffer.from('pw') });

describe.concurrent('tsplay vars', () => {
  test('--explain gives the place of each value and of what it overrode', async ({ expect }) => {
    const cwd = workspace({
      'inventory.ini': '[web]\nw1 port=81\n[web:vars]\nport=80',
      'group_vars/all.yml': 'version: 1.30\nurl: "http://h:{{ port }}"',
    });
    expect((await tsplay(['vars', 'w1', '--explain'], { cwd })).stdout).toBe(`port: 81
  # from inventory.ini:2:4 (host vars)
  # overrides inventory.ini:4:1 (vars of group web): 80
url: http://h:81
  # from group_vars/all.yml:2:1 (group_vars/all): http://h:{{ port }}
version: 1.30
  # from group_vars/all.yml:1:1 (group_vars/all)
`);
    expect((await tsplay(['vars', 'w1', '--output', 'json'], { cwd })).stdout).toBe(
      '{"port":81,"url":"http://h:81","version":1.30}\n',
    );
    const explained = await tsplay(['vars', 'w1', 'port', '--explain', '--output', 'json'], { cwd });
    expect(JSON.parse(explained.stdout)).toMatchObject({
      port: { value: 81, line: 2, overrides: [{ line: 4, written: 80 }] },
    });
  });

  test('--playbook adds the roles and vars of the plays that run on the host', async ({ expect }) => {
    const cwd = workspace({
      'inventory.ini': 'w1 b=inventory c=inventory\nw2',
      'site.yml':
        '- { hosts: w2, vars: { d: other } }\n- { hosts: w1, vars: { c: play }, roles: [app] }\n- { hosts: all, vars: { c: later } }',
      'roles/app/defaults/main.yml': 'a: default\nb: default',
      'roles/app/tasks/main.yml': '[]',
    });
    const { stdout, stderr } = await tsplay(['vars', 'w1', '--playbook', 'site.yml', '--output', 'json'], { cwd });
    expect(JSON.parse(stdout)).toEqual({ a: 'default', b: 'inventory', c: 'play' });
    expect(stderr).toContain('"c" has another value in a later play');
    expect((await tsplay(['vars', 'w1', 'c', '--playbook', 'site.yml', '--play', '3'], { cwd })).stdout).toBe(
      'c: later\n',
    );
  });

  test('no secret shows without --show-secrets, whatever is asked for', async ({ expect }) => {
    const cwd = workspace({
      pw: 'pw',
      'inventory.ini': 'a ansible_password=Zq1\n[all:vars]\nansible_password=Zq-overridden',
      'group_vars/all/plain.yml': `a_url: "https://u:{{ token }}@h"\ntoken: Zq-token\nshort: "{{ pin }}"\ninline: !vault ${JSON.stringify(vault('Zq-inline'))}`,
      'group_vars/all/vault.yml': vault('pin: Zq\nlist: [Zq-item, "Zq {{ pin }}"]'),
    });
    // These two would make the YAML library print what it reads.
    const env = { LOG_STREAM: '1', LOG_TOKENS: '1' };
    const run = (...args: string[]) => tsplay([...args, '--vault-password-file', 'pw'], { cwd, env });
    for (const args of [
      ['vars', 'a', '--explain'],
      ['vars', 'a', 'a_url', '--output', 'json'],
      ['inventory', '--list'],
    ]) {
      const { code, stdout, stderr } = await run(...args);
      expect([code, stdout + stderr]).toEqual([0, expect.not.stringContaining('Zq')]);
    }
    expect((await run('vars', 'a', 'a_url', 'inline', '--show-secrets')).stdout).toMatch(
      /u:Zq-token@h.*\ninline: Zq-inline/,
    );
  });

  test('a value that needs a run is marked, and its lookup is not performed', async ({ expect }) => {
    const cwd = workspace({
      'ansible.cfg': '',
      'inventory.yml': `all: { hosts: { a: { os: "{{ ansible_os_family }}", made: "{{ lookup('password', 'made.txt') }}" } } }`,
    });
    const { code, stdout } = await tsplay(['vars', 'a'], { cwd });
    expect([code, existsSync(join(cwd, 'made.txt'))]).toEqual([0, false]);
    expect(stdout).toMatch(/"made" has no value yet: only a run.*\n# "os" has no value yet: .*ansible_os_family/);
  });

  test.for([
    [['vars', 'nod1'], 'Did you mean "node1"?'],
    [['vars', 'node1', 'lop'], 'Did you mean "loop"?'],
    [['vars', 'node1'], 'inventory.ini:1:7: error: the variable "loop" refers to itself'],
    [
      ['vars', 'node1', 'all', '-i', 'node1,', '-e', 'all={{ hostvars }}'],
      '<-e>:1:1: error: a variable holds itself through hostvars',
    ],
    [['vars', 'node1', '-i', 'missing.yml'], 'there is no inventory at missing.yml'],
  ] as const)('%j is bad input', async ([args, message], { expect }) => {
    const cwd = workspace({ 'inventory.ini': 'node1 loop="{{ loop }}"' });
    expect(await tsplay(args, { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

describe.concurrent('a run', () => {
  const site =
    '- { hosts: all, gather_facts: false, tasks: [{ file: { path: "{{ playbook_dir }}/touched", state: touch } }, { debug: { msg: "is {{ x }}" } }] }';
  const hosts = '[dev]\nd\n[prod]\np\n[all:vars]\nansible_connection=local';
  const locked = encrypt(Buffer.from('x: 1'), { password: Buffer.from('another') });
  const vaults = { 'group_vars/dev.yml': vault('x: Zq-dev'), 'group_vars/prod.yml': locked };

  test.for([
    ['a variable that refers to itself', { 'group_vars/all.yml': 'x: "{{ x }}"' }, 'refers to itself'],
    ['a vault that its hosts need', vaults, 'prod.yml:1:1: error: wrong vault password'],
    ['a !vault value', { 'group_vars/all.yml': `x: !vault ${JSON.stringify(locked)}` }, 'wrong vault password'],
  ] as const)('stops before the first task at %s', async ([, files, message], { expect }) => {
    const cwd = workspace({ pw: 'pw', 'site.yml': site, 'inventory.ini': hosts, ...files });
    const { code, stderr } = await tsplay(['run', 'site.yml', '--vault-password-file', 'pw'], { cwd });
    expect([code, stderr, existsSync(join(cwd, 'touched'))]).toEqual([1, expect.stringContaining(message), false]);
  });

  test('needs no password for the vaults of other hosts, and prints nothing from its own', async ({ expect }) => {
    const cwd = workspace({ pw: 'pw', 'site.yml': site, 'inventory.ini': hosts, ...vaults });
    const { code, stdout } = await tsplay(['run', 'site.yml', '-l', 'dev', '--vault-password-file', 'pw'], { cwd });
    expect([code, stdout]).toEqual([0, expect.stringContaining('is ********')]);
  });
});

describe.concurrent('without -i', () => {
  test('the environment comes first, then ansible.cfg, then the usual names', async ({ expect }) => {
    const files = { env: 'from-env', cfg: 'from-cfg', 'inventory.ini': 'from-usual' };
    const configured = workspace({ ...files, 'ansible.cfg': '[defaults]\ninventory = cfg' });
    expect((await tsplay(['inventory'], { cwd: configured, env: { TSPLAY_INVENTORY: 'env' } })).stdout).toContain(
      'from-env',
    );
    expect((await tsplay(['inventory'], { cwd: configured })).stdout).toContain('from-cfg');
    expect((await tsplay(['inventory'], { cwd: workspace(files) })).stdout).toContain('from-usual');
  });

  test('an empty folder points to init, which writes an inventory once', async ({ expect }) => {
    const cwd = workspace();
    expect(await tsplay(['inventory'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('tsplay init'),
    });
    expect((await tsplay(['init'], { cwd })).stdout).toContain('  tsplay plan\n');
    const listed = await tsplay(['inventory', '--list'], { cwd });
    expect([listed.stderr, JSON.parse(listed.stdout).kube_node]).toEqual(['', { hosts: ['node1'] }]);
    const written = readFileSync(join(cwd, 'inventory.yaml'));
    expect((await tsplay(['init'], { cwd })).code).toBe(1);
    expect(readFileSync(join(cwd, 'inventory.yaml'))).toEqual(written);
  });
});
