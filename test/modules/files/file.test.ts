import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import { copy } from '../../../src/modules/files/copy.js';
import { file } from '../../../src/modules/files/file.js';
import { find } from '../../../src/modules/files/find.js';
import { parseMode } from '../../../src/modules/files/mode.js';
import { stat } from '../../../src/modules/files/stat.js';
import { tempfile } from '../../../src/modules/files/tempfile.js';
import { folder, gnu, HOSTS, isRoot, ordinary, tree } from './hosts.js';

describe.each(HOSTS)('with $name utilities', ({ run, converge }) => {
  it('file gives every folder that it makes the mode, and can clear setgid', async () => {
    const d = folder();
    await converge(d, file, { path: `${d}/a/b/`, state: 'directory', mode: '2750' });
    await converge(d, file, { path: `${d}/a/b`, mode: '0755' });
    expect(tree(d)).toEqual({ a: '2750/', 'a/b': '755/' });
    expect(statSync(d).mode & 0o7777).toBe(0o755);
  });

  it('file sets modes in a tree without following its links', async () => {
    const d = folder({ 'top/a': '', 'top/sub/run': '', outside: '' });
    chmodSync(`${d}/top/sub/run`, 0o744);
    symlinkSync('../outside', `${d}/top/link`);
    await converge(d, file, {
      path: `${d}/top`,
      recurse: true,
      mode: 'u=rwX,g=rX,o=',
      ...(isRoot && { owner: 'daemon' }),
    });
    expect(tree(d)).toEqual({
      top: '750/',
      'top/a': '640 ',
      'top/sub': '750/',
      'top/sub/run': '750 ',
      'top/link': '-> ../outside',
      outside: '644 ',
    });
    expect(statSync(`${d}/outside`).uid).toBe(process.getuid?.());
  });

  it('file repoints a link to a folder, and removes only the link', async () => {
    const d = folder({ 'one/a': '', 'two/b': '' });
    const before = tree(d);
    await converge(d, file, { path: `${d}/now`, src: 'one', state: 'link' });
    await converge(d, file, { path: `${d}/now`, src: 'two/', state: 'link' });
    expect(tree(d)).toEqual({ ...before, now: '-> two/' });
    await converge(d, file, { path: `${d}/now/`, state: 'absent' });
    expect(tree(d)).toEqual(before);
  });

  it('file replaces a file with a link only by force, and a full folder never', async () => {
    const d = folder({ a: 'one', b: 'two', 'full/c': '' });
    expect((await run(file, { path: `${d}/b`, src: 'a', state: 'link' })).result.msg).toMatch(/refusing to convert/);
    expect((await run(file, { path: `${d}/full`, src: 'a', state: 'link', force: true })).result.msg).toMatch(
      /not empty/,
    );
    await converge(d, file, { path: `${d}/b`, src: `${d}/a`, state: 'hard', force: true });
    expect(statSync(`${d}/b`).ino).toBe(statSync(`${d}/a`).ino);
  });

  it('file sets a time once, and touches every time', async () => {
    const d = folder();
    const args = { path: `${d}/a`, state: 'touch', modification_time: '202001020304.05', access_time: 'preserve' };
    await converge(d, file, args, { env: { TZ: 'UTC' } });
    expect(statSync(`${d}/a`).mtime.toISOString()).toBe('2020-01-02T03:04:05.000Z');
    expect((await run(file, { path: `${d}/a`, state: 'touch' })).result.changed).toBe(true);
    expect(statSync(`${d}/a`).mtime.getFullYear()).toBeGreaterThan(2020);
  });

  it('stat describes files and links', async () => {
    const d = folder({ a: 'one\n' });
    symlinkSync('a', `${d}/link`);
    symlinkSync('nowhere', `${d}/broken`);
    const look = async (args: Dict) => (await run(stat, args)).result.stat;
    expect(await look({ path: `${d}/link` })).toMatchObject({ islnk: true, lnk_target: 'a', lnk_source: `${d}/a` });
    expect(await look({ path: `${d}/link`, follow: true, checksum_algorithm: 'md5' })).toMatchObject({
      isreg: true,
      size: 4,
      mode: '0644',
      wusr: true,
      wgrp: false,
      checksum: '5bbf5a52328e7439ae6e719dfe712200',
    });
    expect(await look({ path: `${d}/broken`, follow: true })).toEqual({ exists: false });
    expect(await look({ path: `${d}/a/below` })).toEqual({ exists: false });
  });

  it('find filters by name, age, size and content', async () => {
    const d = folder({ 'a.log': 'x\nerror\n', 'b.txt': 'x'.repeat(2048), '.c.log': '', 'sub/d\n.log': '' });
    utimesSync(`${d}/b.txt`, 0, 0);
    const names = async (args: Dict) =>
      ((await run(find, { paths: d, ...args })).result.files as Dict[]).map(({ path }) =>
        String(path).slice(d.length + 1),
      );
    expect(await names({ patterns: '[a-d]*.l?g', recurse: true })).toEqual(['a.log', 'sub/d\n.log']);
    expect(await names({ excludes: '[!.]*', hidden: true })).toEqual(['.c.log']);
    expect(await names({ age: '1w', size: '2k' })).toEqual(['b.txt']);
    expect(await names({ contains: 'err', age: '-1d' })).toEqual(['a.log']);
    const { result, warnings } = await run(find, { paths: [`${d}/sub`, `${d}/none`], get_checksum: true });
    expect(result.files).toMatchObject([{ checksum: 'da39a3ee5e6b4b0d3255bfef95601890afd80709' }]);
    expect(warnings).toEqual([expect.stringMatching(/none' is not a directory/)]);
  });

  it('tempfile makes private files and folders', async () => {
    const d = folder();
    for (const state of ['file', 'directory'])
      await run(tempfile, { path: d, state, prefix: `${state}-`, suffix: '.x' });
    expect(Object.entries(tree(d)).sort().join(' ')).toMatch(/^directory-\w+\.x,700\/ file-\w+\.x,600 $/);
  });
});

it('does not take a path that it may not look at for a missing one', async () => {
  const d = folder();
  mkdirSync(`${d}/closed`, 0);
  expect((await ordinary.run(file, { path: `${d}/closed/a`, state: 'absent' })).result.msg).toMatch(
    /Permission denied/,
  );
  expect((await ordinary.run(stat, { path: `${d}/closed/a` })).result.msg).toMatch(/Permission denied/);
});

// Not every file system has flags.
it.skipIf(spawnSync('chattr', ['+A', folder()]).status !== 0)('sets and clears flags', async () => {
  const d = folder({ a: '' });
  const flags = async (name: string) =>
    ((await gnu.run(stat, { path: `${d}/${name}` })).result.stat as Dict).attributes;
  await gnu.converge(d, file, { path: `${d}/a`, attributes: '+Ad' });
  await gnu.converge(d, file, { path: `${d}/a`, attributes: '-A' });
  await gnu.converge(d, copy, { dest: `${d}/b`, content: '', attributes: 'd' });
  for (const name of ['a', 'b']) {
    expect(await flags(name)).toContain('nodump');
    expect(await flags(name)).not.toContain('noatime');
  }
});

describe('modes', () => {
  const base = { mode: 0o640, directory: false, umask: 0o022 };

  it.each([
    ['644', 0o644],
    ['01777', 0o1777],
    ['0o600', 0o600],
    ['u+x,o=g', 0o744],
    ['+w', 0o640],
    ['a+X', 0o640],
    ['u+x,a+X', 0o751],
    ['ug+s,+t', 0o7640],
    ['g=u-w', 0o640],
    ['=r', 0o444],
  ])('reads %s', (mode, bits) => expect(parseMode(mode)(base)).toBe(bits));

  it.each(
    '0 400 440 444 500 550 555 600 640 644 660 664 666 700 711 750 755 770 775 777 1777 2755 2775 4755'.split(' '),
  )('takes the YAML number 0%s', (digits) =>
    expect(parseMode(Number.parseInt(digits, 8))(base)).toBe(Number.parseInt(digits, 8)),
  );

  it.each([400, 440, 444, 550, 555, 600, 640, 644, 660, 664, 666, 700, 750, 755, 770, 775, 777, 1777, 2755, 4755])(
    'refuses the decimal %i',
    (mode) => expect(() => parseMode(mode)).toThrow(`mode ${mode} is a decimal number`),
  );

  it.each(['rw-r--r--', '0888', 'u=rw,', true, -1])('refuses %s', (mode) =>
    expect(() => parseMode(mode)).toThrow(/mode must be/),
  );
});

it('file with recurse reaches what is in folders that their owner has closed, if the mode opens them', async () => {
  const d = folder({ 'top/shut/deeper/a': '' });
  if (isRoot) spawnSync('chown', ['-R', '65534', d]);
  for (const path of ['top/shut/deeper/a', 'top/shut/deeper', 'top/shut']) chmodSync(`${d}/${path}`, 0o200);
  const given = { path: `${d}/top`, recurse: true };
  expect((await ordinary.run(file, { ...given, mode: 'g+w' })).result.msg).toContain('could not list');
  expect(statSync(`${d}/top/shut`).mode & 0o777).toBe(0o200);
  expect((await ordinary.run(file, { ...given, mode: 'u=rwX,go=' })).result).toMatchObject({ changed: true });
  expect(tree(d)).toEqual({ top: '700/', 'top/shut': '700/', 'top/shut/deeper': '700/', 'top/shut/deeper/a': '600 ' });
  expect((await ordinary.run(file, { ...given, mode: 'u=rwX,go=' })).result.changed).toBe(false);
});
