import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageRoot } from '../../src/playbook/bundled.js';
import { workspace } from '../support/cli.js';
import { findProgram } from '../support/programs.js';
import { type Sshd, startSshd } from '../support/sshd.js';

const bin = workspace();
const home = workspace();
let sshd: Sshd;

beforeAll(async () => {
  execFileSync(process.execPath, [join(packageRoot, 'scripts/package.js'), join(bin, 'tsplay')], { stdio: 'pipe' });
  for (const name of ['ssh', 'rm', 'mkfifo', 'tr']) symlinkSync(findProgram(name) as string, join(bin, name));
  sshd = await startSshd({ hosts: 1 });
}, 600_000);
afterAll(() => sshd.stop());

/** Runs it outside the checkout, with no Node on the PATH and nothing else in the environment. */
function tsplay(args: string[], cwd = workspace(), env = {}) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile('tsplay', args, { cwd, env: { PATH: bin, HOME: home, ...env } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

function site(tasks: object[], files = {}): string {
  return workspace({
    'inventory.yaml': JSON.stringify({ all: { hosts: { h1: sshd.hostVars() } } }),
    'play.yaml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]),
    ...files,
  });
}

test.each(['ssh2', 'openssh'])('changes a host through %s, once', async (client) => {
  const dest = join(workspace(), 'file');
  const cwd = site([{ copy: { dest, content: '{{ inventory_hostname }}' } }]);
  const args = ['run', 'play.yaml', '-c', client, '--fail-on-change'];
  expect(await tsplay(args, cwd)).toMatchObject({ code: 3 });
  expect(readFileSync(dest, 'utf8')).toBe('h1');
  expect(await tsplay(args, cwd)).toMatchObject({ code: 0 });
});

test('holds every bundled playbook, and each is sound', async () => {
  const cwd = workspace();
  expect(await tsplay(['init'], cwd)).toMatchObject({ code: 0 });
  for (const name of readdirSync(join(packageRoot, 'playbooks'))) {
    const checked = await tsplay(['run', `playbooks/${name}`, '--syntax-check'], cwd);
    expect(checked, checked.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining(`${name} is sound`) });
  }
});

test('holds the libraries that are loaded on first use', async () => {
  const that = [
    "'192.0.2.1/24' | ipaddr('network') == '192.0.2.0'",
    "('a = 1' | from_toml).a == 1",
    "{'a': 1} | json_query('a') == 1",
    "lookup('csvfile', 'k file=table.csv delimiter=,') == 'v'",
    "'x' | password_hash('bcrypt') | length == 60",
    "'é' | b64encode(encoding='cp1252') == '6Q=='",
  ];
  const cwd = site([{ assert: { that } }], { 'table.csv': 'k,v\n' });
  const ran = await tsplay(['run', 'play.yaml', '--templating', 'jinja'], cwd);
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });
  expect((await tsplay(['graph', 'play.yaml', '--format', 'svg'], cwd)).stdout).toContain('<svg');
});

test("compiles a user's TypeScript module", async () => {
  const cwd = workspace();
  cpSync(join(packageRoot, 'examples/own-module'), cwd, { recursive: true });
  const checked = await tsplay(['run', 'play.yaml', '--syntax-check'], cwd);
  expect(checked, checked.stderr).toMatchObject({ code: 0 });
});

test('first runs may start together, and a cache that was cleaned or edited is put right', async () => {
  const env = { XDG_CACHE_HOME: workspace() };
  const lint = () => tsplay(['lint', 'playbooks/add-node.yaml'], undefined, env);
  expect((await Promise.all([lint(), lint(), lint()])).map(({ code }) => code)).toEqual([0, 0, 0]);
  const own = join(env.XDG_CACHE_HOME, `tsplay-${process.getuid?.()}`);
  const unpacked = join(own, readdirSync(own)[0]);
  const playbook = join(unpacked, 'playbooks/add-node.yaml');
  const text = readFileSync(playbook, 'utf8');
  chmodSync(playbook, 0o644);
  writeFileSync(playbook, '#'.repeat(Buffer.byteLength(text)));
  rmSync(join(unpacked, 'roles/containerd/handlers'), { recursive: true });
  expect(await lint()).toMatchObject({ code: 0 });
  expect([readFileSync(playbook, 'utf8'), existsSync(join(unpacked, 'roles/containerd/handlers'))]).toEqual([
    text,
    true,
  ]);
});

test('says what to do if it has nowhere to unpack, and still knows its version', async () => {
  const env = { HOME: '/dev/null' };
  const stderr = expect.stringMatching(/^error: cannot keep .*\n {2}Set XDG_CACHE_HOME .*\n$/);
  expect(await tsplay(['init'], undefined, env)).toMatchObject({ code: 1, stderr });
  expect((await tsplay(['--version'], undefined, env)).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});
