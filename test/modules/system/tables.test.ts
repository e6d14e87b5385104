import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import type { Module } from '../../../src/modules/module.js';
import { aptKey } from '../../../src/modules/system/apt-key.js';
import { authorizedKey } from '../../../src/modules/system/authorized-key.js';
import { cron } from '../../../src/modules/system/cron.js';
import { isSatisfied, parseDebs, parseRequest } from '../../../src/modules/system/dpkg.js';
import { mount } from '../../../src/modules/system/mount.js';
import { sysctl } from '../../../src/modules/system/sysctl.js';
import { yumRepository } from '../../../src/modules/system/yum-repository.js';
import { runModule } from '../../support/module.js';
import { folder, tree } from '../files/hosts.js';

// Only files in a temporary folder are edited here. What these modules do to a running system is tested in the lab.

function fileWith(text: string): string {
  return join(folder({ file: text }), 'file');
}

/** The file after a task that --check foresaw, and that a second run finds done in one probe. */
async function after(module: Module, args: Dict, path: string): Promise<string | undefined> {
  const read = (): string | undefined => (existsSync(path) ? readFileSync(path, 'latin1') : undefined);
  const before = read();
  expect((await runModule(module, args, { check: true })).result).toMatchObject({ changed: true });
  expect(read()).toBe(before);
  expect((await runModule(module, args)).result).toMatchObject({ changed: true });
  expect(await runModule(module, args)).toMatchObject({ result: { changed: false }, probes: 1, runs: 0 });
  return read();
}

async function refusal(module: Module, args: Dict): Promise<unknown> {
  return (await runModule(module, args, { check: true })).result.msg;
}

test('sysctl leaves one line for a setting, and the rest of the file as it was', async () => {
  const path = fileWith('# a.b = 0\na.b = 1\nc.d = 1  2\na.b=2');
  const args = { sysctl_file: path, reload: false };
  expect(await after(sysctl, { ...args, name: 'a.b', value: 1 }, path)).toBe('# a.b = 0\na.b=1\nc.d = 1  2\n');
  expect((await runModule(sysctl, { ...args, name: 'c.d', value: '1\t2' })).result.changed).toBe(false);
  expect(await refusal(sysctl, { ...args, name: 'a.b', value: '1\nc.d=3' })).toBe('"value" must be a single line');
  expect(await refusal(sysctl, { ...args, name: 'a/../../../etc/passwd', value: 1 })).toContain('not the name');
});

test('fstab keeps swap areas apart by their source, and escapes what would split a field', async () => {
  const fstab = fileWith('# table\n/dev/a\tnone\tswap\tsw\n/dev/b /data/ ext4 defaults 0 2 # mine\n');
  const swap = { fstab, name: 'none', fstype: 'swap', opts: 'sw', state: 'present' };
  expect((await runModule(mount, { ...swap, src: '/dev/a' })).result.changed).toBe(false);
  expect(await after(mount, { ...swap, src: '/my swap' }, fstab)).toMatch(
    /dev\/a.*\n\/my\\040swap none swap sw 0 0\n$/s,
  );
  await after(mount, { fstab, path: '/data', src: '/dev/c', fstype: 'xfs', boot: false, state: 'present' }, fstab);
  const left = await after(mount, { fstab, name: 'none', state: 'absent_from_fstab' }, fstab);
  expect(left).toBe('# table\n/dev/c /data xfs defaults,noauto 0 0\n');
});

test('a cron job is replaced by name, and its file goes with the last one', async () => {
  const path = fileWith('@daily root true\n');
  const args = { cron_file: path, user: 'root', name: 'job' };
  expect(await after(cron, { ...args, job: 'true', special_time: 'daily' }, path)).toBe(
    '#Ansible: job\n@daily root true\n',
  );
  expect(await after(cron, { ...args, job: 'false', minute: '*/5' }, path)).toBe(
    '#Ansible: job\n*/5 * * * * root false\n',
  );
  expect(await refusal(cron, { ...args, job: 'a\n* * * * * root b' })).toBe('"job" must be a single line');
  expect(await after(cron, { ...args, state: 'absent' }, path)).toBeUndefined();
});

test('a yum repository is replaced without touching its neighbours', async () => {
  const reposdir = folder({ 'all.repo': '[one]\nname=old\n[two]\n# mine\nname=Two\n' });
  const args = { reposdir, file: 'all', name: 'one', description: 'One', metalink: 'file:///m' };
  const path = join(reposdir, 'all.repo');
  expect(await after(yumRepository, args, path)).toBe(
    '[one]\nmetalink = file:///m\nname = One\n\n[two]\n# mine\nname=Two\n',
  );
  expect(await after(yumRepository, { ...args, state: 'absent' }, path)).toBe('[two]\n# mine\nname=Two\n');
});

test.each(['vim-', '-oAPT::x=1', '?installed', '~i', 'a b', 'vim=1-', ''])(
  'apt refuses %j, which apt-get would not read as a package',
  (name) => {
    expect(() => parseRequest(name)).toThrow('is not a package');
  },
);

test("a package of another architecture does not stand in for the host's own", () => {
  const debs = parseDebs(
    ['dpkg\tamd64', 'lib\ti386', 'data\tall'].map((start) => `${start}\t1\tinstall ok installed\t\t\n`).join(''),
  );
  const names = ['lib', 'lib:i386', 'data', 'data:amd64', 'data=2'];
  expect(names.filter((name) => isSatisfied(parseRequest(name), debs, ''))).toEqual(['lib:i386', 'data', 'data:amd64']);
});

describe('authorized_key', () => {
  const user = userInfo().username;
  const [one, two] = ['ssh-ed25519 AAAAone', 'ecdsa-sha2-nistp256 AAAAtwo='];

  test('makes a private folder, and knows a key whatever its options and comment', async () => {
    const home = folder();
    const path = join(home, '.ssh/keys');
    await after(authorizedKey, { user, path, key: `command="echo ssh-rsa AAAA" ${one} a b\r\n${two}` }, path);
    await after(authorizedKey, { user, path, key: one, key_options: 'no-pty', comment: 'me' }, path);
    expect(tree(home)).toEqual({ '.ssh': '700/', '.ssh/keys': `600 no-pty ${one} me\n${two}\n` });
    expect(await after(authorizedKey, { user, path, key: one, state: 'absent' }, path)).toBe(`${two}\n`);
  });

  test('refuses to lock the user out, to show a private key, or to write through a link', async () => {
    const path = join(folder(), 'keys');
    expect(await refusal(authorizedKey, { user, path, key: '', exclusive: true })).toContain('would lock');
    expect(await refusal(authorizedKey, { user, path, key: '-----BEGIN PRIVATE' })).toBe(
      'entry 1 of "key" is not an SSH public key',
    );
    symlinkSync(fileWith(''), path);
    expect(await refusal(authorizedKey, { user, path, key: one })).toContain('is a link');
  });
});

test('apt_key writes a keyring in which gpg finds the same keys', async () => {
  const home = folder();
  const gpg = (...words: string[]): string =>
    execFileSync('gpg', ['--homedir', home, '--batch', ...words], { stdio: 'pipe' }).toString();
  const listed = (file: string) => gpg('--show-keys', '--with-colons', file).match(/(?<=^fpr:+)\w+/gm);
  for (const name of ['one', 'two']) gpg('--passphrase', '', '--quick-generate-key', name, 'ed25519');
  execFileSync('gpgconf', ['--homedir', home, '--kill', 'gpg-agent']);
  const file = join(home, 'two.gpg');
  gpg('--output', file, '--export', 'two');
  const data = gpg('--armor', '--export', 'one');
  const [one, two] = [listed(fileWith(data))?.[0] ?? '', listed(file)?.[0] ?? ''];

  for (const keyring of [join(home, 'ring.gpg'), join(home, 'ring.asc')]) {
    await after(aptKey, { keyring, data }, keyring);
    expect(await refusal(aptKey, { keyring, file, id: 'ABCDEF01' })).toBe(`the key is ${two.slice(-16)}, not ABCDEF01`);
    await after(aptKey, { keyring, url: `file://${file}`, id: `0x${two.slice(-8)}` }, keyring);
    expect(listed(keyring)).toEqual([one, two]);
    await after(aptKey, { keyring, id: one, state: 'absent' }, keyring);
    expect(listed(keyring)).toEqual([two]);
  }
  expect(await refusal(aptKey, { keyring: file, data: '<html>' })).toBe('"data" holds no OpenPGP public key');
});
