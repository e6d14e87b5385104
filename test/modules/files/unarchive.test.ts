import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { describe, expect, it } from 'vitest';
import { unarchive } from '../../../src/modules/files/unarchive.js';
import { folder, gnu, HOSTS, isRoot, tree } from './hosts.js';

const from = folder({ 'app/bin/tool': 'run', 'app/.conf': 'set', 'app/read me': 'text' });
chmodSync(`${from}/app/bin/tool`, 0o755);
symlinkSync('bin/tool', `${from}/app/link`);
const packed = tree(from);
const archives = folder();
execFileSync('tar', ['-czf', `${archives}/a.tgz`, 'app'], { cwd: from });
execFileSync('zip', ['-qry', `${archives}/a.zip`, 'app'], { cwd: from });

describe.each(HOSTS)('with $name utilities', ({ run, converge }) => {
  it.each([
    ['a.tgz', false],
    ['a.tgz', true],
    ['a.zip', false],
  ])('unpacks %s (remote_src: %s), and repairs a changed file', async (name, remote_src) => {
    const d = folder({ 'app/mine': 'stays' });
    const args = { src: `${archives}/${name}`, dest: d, remote_src };
    await converge(d, unarchive, args);
    writeFileSync(`${d}/app/bin/tool`, 'RUN');
    const { ino } = statSync(`${d}/app/bin/tool`);
    await converge(d, unarchive, args);
    expect(tree(d)).toEqual({ ...packed, 'app/mine': '644 stays' });
    expect(statSync(`${d}/app/bin/tool`).ino).not.toBe(ino);
  });

  it('strips, selects and sets attributes, but leaves dest as it is', async () => {
    const d = folder();
    mkdirSync(`${d}/bin`);
    const args = {
      src: `${archives}/a.tgz`,
      dest: d,
      extra_opts: ['--strip-components=1'],
      include: ['app/bin', 'app/link', 'app/read me'],
      mode: 'go=',
    };
    const result = await converge(d, unarchive, { ...args, list_files: true, ...(isRoot && { owner: 'daemon' }) });
    expect(tree(d)).toEqual({ bin: '700/', 'bin/tool': '700 run', 'read me': '600 text', link: '-> bin/tool' });
    expect(result.files).toEqual(['bin/', 'bin/tool', 'link', 'read me']);
    expect(statSync(d)).toMatchObject({ mode: 0o40755, uid: process.getuid?.() });
  });

  it('changes nothing if the archive is cut short', async () => {
    const d = folder({ 'app/.conf': 'old' });
    const src = `${folder({ cut: readFileSync(`${archives}/a.tgz`).subarray(0, 150) })}/cut`;
    for (const remote_src of [false, true]) {
      expect((await run(unarchive, { src, dest: d, remote_src })).result.msg).toMatch(/could not unpack/);
    }
    expect(tree(d)).toEqual({ app: '755/', 'app/.conf': '644 old' });
  });
});

it('puts what `creates` names in place last, so that a failed run is made again', async () => {
  const d = folder({ 'app/read me/in the way': '' });
  const args = { src: `file://${archives}/a.tgz`, dest: d, remote_src: true, creates: `${d}/app/bin/tool` };
  expect((await gnu.run(unarchive, args)).result.msg).toMatch(/read me is a folder/);
  expect(existsSync(args.creates)).toBe(false);
  execFileSync('rm', ['-r', `${d}/app/read me`]);
  await gnu.converge(d, unarchive, args);
  expect(tree(d)).toEqual(packed);
});

it('keeps newer files and links to folders', async () => {
  const d = folder({ 'app/.conf': 'newer', 'real/other': '' });
  symlinkSync('../real', `${d}/app/bin`);
  utimesSync(`${d}/app/.conf`, 4e9, 4e9);
  await gnu.converge(d, unarchive, { src: `${archives}/a.tgz`, dest: d, keep_newer: true });
  expect(tree(d)).toMatchObject({ 'app/.conf': '644 newer', 'app/bin': '-> ../real', 'real/tool': '755 run' });
});
