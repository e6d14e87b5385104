import { execFile } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, test, vi } from 'vitest';
import { decrypt, encrypt } from '../../src/vars/vault.js';
import { ansibleBin } from '../support/ansible.js';
import { startTsplay, tsplay, workspace } from '../support/cli.js';

const PASSWORD = 'pässword';
const KEY = { password: Buffer.from(PASSWORD) };
const PW = ['--vault-password-file', 'pw'];
const SAMPLES = {
  text: Buffer.from('secret: héllo\r\n'),
  empty: Buffer.alloc(0),
  block: Buffer.alloc(32, 16),
  binary: Buffer.from([0, 255, 254, 10]),
};

function folder(files: Record<string, string | Buffer>) {
  const cwd = workspace({ pw: `${PASSWORD}\n`, other: 'another', ...files });
  const env = { ...process.env, LC_ALL: 'C.UTF-8', ANSIBLE_HOME: join(cwd, '.ansible') };
  return {
    cwd,
    read: (name: string) => readFileSync(join(cwd, name)),
    ours: (...args: string[]) => tsplay(args, { cwd }),
    theirs: async (program: string, ...args: string[]) =>
      (await promisify(execFile)(ansibleBin(program), args, { cwd, env })).stdout,
  };
}

describe.each([
  ['1.1', PW, '$ANSIBLE_VAULT;1.1;AES256\n'],
  ['1.2', ['--vault-id', 'prod@pw'], '$ANSIBLE_VAULT;1.2;AES256;prod\n'],
])('format %s', (_, password, header) => {
  const names = Object.keys(SAMPLES);

  test('files go from tsplay to ansible-vault and back', async ({ expect }) => {
    const { read, ours, theirs } = folder(SAMPLES);
    const contents = () => Object.fromEntries(names.map((name) => [name, read(name)]));
    expect((await ours('vault', 'encrypt', ...password, ...names)).code).toBe(0);
    for (const name of names) expect(read(name).toString().slice(0, header.length)).toBe(header);
    await theirs('ansible-vault', 'decrypt', ...password, ...names);
    expect(contents()).toEqual(SAMPLES);
    await theirs('ansible-vault', 'encrypt', ...password, ...names);
    expect((await ours('vault', 'decrypt', '--vault-id', 'dev@other', ...password, ...names)).code).toBe(0);
    expect(contents()).toEqual(SAMPLES);
  });

  test('!vault values go both ways', async ({ expect }) => {
    const { cwd, ours, theirs } = folder({});
    const mine = await tsplay(['vault', 'encrypt-string', ...password, '-n', 'mine'], { cwd, input: 'from tsplay é' });
    const other = await theirs('ansible-vault', 'encrypt_string', ...password, '-n', 'other', 'from {{ ansible }}');
    writeFileSync(join(cwd, 'v.yml'), `${mine.stdout}${other}`);
    const shown = await ours(
      'vars',
      'localhost',
      '-i',
      'localhost,',
      '-e',
      '@v.yml',
      ...password,
      '--show-secrets',
      '--output',
      'json',
    );
    expect(JSON.parse(shown.stdout)).toEqual({ mine: 'from tsplay é', other: 'from {{ ansible }}' });
    expect(
      await theirs('ansible', 'localhost', '-e', '@v.yml', ...password, '-m', 'debug', '-a', 'var=mine'),
    ).toContain('"from tsplay é"');
  });
});

describe.concurrent('bad input', () => {
  const good = encrypt(Buffer.from('x: 1'), KEY);

  test.for([
    [
      'another password',
      encrypt(Buffer.from('x'), { password: Buffer.from('no') }),
      'bad:1:1: error: wrong vault password',
    ],
    ['a file cut short', good.slice(0, -30), 'damaged or cut short'],
    ['an old format', good.replace('1.1;AES256', '1.0;AES'), 'unknown vault format 1.0'],
    ['plain text', 'x: 1', 'bad is not an encrypted file'],
  ] as const)('decrypting %s changes no file', async ([, bad, message], { expect }) => {
    const { read, ours } = folder({ good, bad });
    expect(await ours('vault', 'decrypt', ...PW, 'good', 'bad')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    expect([read('good').toString(), read('bad').toString()]).toEqual([good, bad]);
  });

  test('nothing is encrypted twice, or with an empty password', async ({ expect }) => {
    const { ours } = folder({ good, plain: 'x', blank: '\n' });
    expect((await ours('vault', 'encrypt', ...PW, 'good')).stderr).toContain('already encrypted');
    expect((await ours('vault', 'encrypt', '--vault-password-file', 'blank', 'plain')).stderr).toContain('is empty');
  });

  test('a wrong password for a !vault value is found without using the value', async ({ expect }) => {
    const { ours } = folder({ 'inventory.yml': `all:\n  hosts:\n    a:\n      x: !vault ${JSON.stringify(good)}` });
    const { code, stderr } = await ours('inventory', '--vault-password-file', 'other');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^inventory.yml:4:\d+: error: wrong vault password/)]);
  });

  test('a vault and a password file saved on Windows, and a password program, all work', async ({ expect }) => {
    const windows = (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const { cwd, ours } = folder({
      v: windows(good),
      pw: windows(`${PASSWORD}\n`),
      'a-client': `#!/bin/sh\n[ "$2" = dev ] && echo ${PASSWORD}`,
    });
    chmodSync(join(cwd, 'a-client'), 0o755);
    expect((await ours('vault', 'view', ...PW, 'v')).stdout).toBe('x: 1');
    expect((await ours('vault', 'view', '--vault-id', 'dev@a-client', 'v')).stdout).toBe('x: 1');
  });
});

describe.concurrent('edit', () => {
  const before = encrypt(Buffer.from('old\n'), { ...KEY, id: 'prod' });

  function editing(script: string, file = 'v') {
    const { cwd, read } = folder({ v: before, editor: script });
    mkdirSync(join(cwd, 'tmp'));
    symlinkSync('v', join(cwd, 'link'));
    chmodSync(join(cwd, 'v'), 0o640);
    const run = startTsplay(['vault', 'edit', ...PW, file], {
      cwd,
      env: { EDITOR: 'sh editor', TMPDIR: join(cwd, 'tmp') },
    });
    const plain = (name: string) =>
      decrypt(read(name).toString(), [KEY], { file: name, line: 1, column: 1 }).plain.toString();
    return { ...run, cwd, plain, text: () => read('v').toString(), leftOver: () => readdirSync(join(cwd, 'tmp')) };
  }

  test('keeps the label, the mode and a link', async ({ expect }) => {
    const { done, cwd, text, plain, leftOver } = editing('echo new >> "$1"', 'link');
    expect((await done).code).toBe(0);
    expect([plain('v'), text().split('\n')[0], leftOver()]).toEqual([
      'old\nnew\n',
      '$ANSIBLE_VAULT;1.2;AES256;prod',
      [],
    ]);
    expect(statSync(join(cwd, 'v')).mode & 0o777).toBe(0o640);
  });

  test('creates a file that is missing', async ({ expect }) => {
    const { done, plain } = editing('echo new > "$1"', 'fresh');
    await done;
    expect(plain('fresh')).toBe('new\n');
  });

  test.for([
    ['changes nothing', 'true', 0],
    ['fails', 'echo half > "$1"; cp "$1" "$1.swp"; exit 1', 1],
    ['removes the draft', 'rm "$1"', 1],
  ] as const)(
    'with an editor that %s leaves the file whole and no plain text',
    async ([, script, code], { expect }) => {
      const { done, text, leftOver } = editing(script);
      expect([(await done).code, text(), leftOver()]).toEqual([code, before, []]);
    },
  );

  test('that is terminated leaves the file whole and no plain text', async ({ expect }) => {
    const { done, child, cwd, text, leftOver } = editing('echo half > "$1"; : > started; exec sleep 100');
    await vi.waitUntil(() => existsSync(join(cwd, 'started')), { timeout: 100_000 });
    child.kill('SIGTERM');
    expect([(await done).code, text(), leftOver()]).toEqual([1, before, []]);
  });

  test('loses neither version when the file changes meanwhile', async ({ expect }) => {
    const { done, child, text, plain } = editing('echo mine > "$1"; echo theirs > v');
    expect([(await done).code, text(), plain(`v.${child.pid}.edited`)]).toEqual([1, 'theirs\n', 'mine\n']);
  });
});
