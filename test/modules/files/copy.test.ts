import { createHash, randomBytes } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { describe, expect, it } from 'vitest';
import { assemble } from '../../../src/modules/files/assemble.js';
import { copy } from '../../../src/modules/files/copy.js';
import { fetch } from '../../../src/modules/files/fetch.js';
import { template } from '../../../src/modules/files/template.js';
import { folder, gnu, HOSTS, isRoot, tree } from './hosts.js';

describe.each(HOSTS)('copy with $name utilities', ({ run, converge }) => {
  it('writes a new file with the umask, in one probe and one script', async () => {
    const d = folder();
    const { result, probes, runs } = await run(copy, { dest: `${d}/a`, content: 'one\n' });
    expect(result).toMatchObject({
      changed: true,
      mode: '0644',
      size: 4,
      checksum: 'c7059bb19433cc3cabaa6236c83d56668a843dd2',
    });
    expect([probes, runs]).toEqual([1, 1]);
    expect(tree(d)).toEqual({ a: '644 one\n' });
  });

  it("keeps an existing file's mode, and backs it up", async () => {
    const d = folder({ a: 'old' });
    chmodSync(`${d}/a`, 0o4750);
    const result = await converge(d, copy, { dest: `${d}/a`, content: 'new', backup: true });
    expect(tree(d)).toEqual({ a: '4750 new', [String(result.backup_file).slice(d.length + 1)]: '4750 old' });
  });

  it.skipIf(!isRoot)("keeps an existing file's owner, and sets a wanted one", async () => {
    const d = folder({ a: 'old' });
    chownSync(`${d}/a`, 12345, 12346);
    await converge(d, copy, { dest: `${d}/a`, content: 'new' });
    expect(statSync(`${d}/a`)).toMatchObject({ uid: 12345, gid: 12346 });
    const result = await converge(d, copy, {
      dest: `${d}/a`,
      content: 'new',
      owner: 'daemon',
      group: 7,
      mode: 'u=rwxs,go=',
    });
    expect(result).toMatchObject({ owner: 'daemon', gid: 7, mode: '4700' });
  });

  it('leaves the old file when the owner does not exist', async () => {
    const d = folder({ a: 'old' });
    expect((await run(copy, { dest: `${d}/a`, content: 'new', owner: 'no-such-user' })).result.msg).toMatch(
      /no-such-user/,
    );
    expect(tree(d)).toEqual({ a: '644 old' });
  });

  it('replaces a link, or with follow writes through it', async () => {
    const d = folder({ real: 'old' });
    for (const name of ['kept', 'replaced']) symlinkSync('real', `${d}/${name}`);
    await converge(d, copy, { dest: `${d}/replaced`, content: 'old' });
    await converge(d, copy, { dest: `${d}/kept`, content: 'new', follow: true });
    expect(tree(d)).toEqual({ real: '644 new', kept: '-> real', replaced: '644 old' });
  });

  it('installs only what the validator accepts', async () => {
    const d = folder({ 'a.conf': 'good' });
    const validate = `sh -c 'grep -q "^good" "$0" || { echo broken >&2; exit 7; }' %s`;
    const { result } = await run(copy, { dest: `${d}/a.conf`, content: 'bad', validate });
    expect(result).toMatchObject({ failed: true, exit_status: 7, stderr: 'broken' });
    expect(tree(d)).toEqual({ 'a.conf': '644 good' });
    await converge(d, copy, { dest: `${d}/a.conf`, content: 'good too', validate });
  });

  it('makes the folders of a dest that ends in a slash, and only then', async () => {
    const [from, d] = [folder({ 'files/a': 'one' }), folder()];
    expect((await run(copy, { src: 'a', dest: `${d}/x/a` }, { folder: from })).result.msg).toMatch(/does not exist/);
    await converge(d, copy, { src: 'a', dest: `${d}/x/y/`, directory_mode: '0750' }, { folder: from });
    expect(tree(d)).toEqual({ x: '750/', 'x/y': '750/', 'x/y/a': '644 one' });
  });

  it('expands ~ and variables in folder names, but not in the file name', async () => {
    const d = folder({ 'sub/x': '' });
    const env = { HOME: d, PART: 'sub' };
    await converge(d, copy, { dest: '~/$PART/$HOME', content: 'a' }, { env });
    await converge(d, copy, { dest: '${HOME}/~', content: 'b' }, { env });
    expect(tree(d)).toMatchObject({ 'sub/$HOME': '644 a', '~': '644 b' });
  });

  it.each([5_000_000, 34_000_001])('streams a file of %i bytes', async (size) => {
    const bytes = randomBytes(size);
    const checksum = createHash('sha1').update(bytes).digest('hex');
    const [from, d] = [folder({ big: bytes }), folder()];
    await converge(d, copy, { src: `${from}/big`, dest: d, checksum });
    expect(readFileSync(`${d}/big`).equals(bytes)).toBe(true);
  });

  it.each([false, true])('copies a folder with one probe (remote_src: %s)', async (remote_src) => {
    const from = folder({ 'site/a': 'one', 'site/sub/new\nline': 'two', 'site/.back\\slash': 'three' });
    mkdirSync(`${from}/site/empty`);
    symlinkSync('a', `${from}/site/link`);
    chmodSync(`${from}/site/a`, 0o755);
    const d = folder({ 'site/a': 'old', 'site/other': 'stays' });
    const args = { src: `${from}/site`, dest: d, mode: 'preserve', local_follow: false, remote_src };
    await converge(d, copy, args);
    expect(tree(d)).toEqual({ ...tree(from), 'site/other': '644 stays' });
    chmodSync(`${d}/site/a`, 0o600);
    await converge(d, copy, args);
    await converge(d, copy, { ...args, src: `${from}/site/`, dest: `${d}/flat` });
    expect(tree(`${d}/flat`)).toEqual(tree(`${from}/site`));
  });

  it('writes a folder of many small files in a few scripts, whatever their names and bytes', async () => {
    const names = ['-rf', "it's", '$n', 'a b', 'new\nline', '*', 'é', '.hidden', 'x'.repeat(255)];
    const files = Object.fromEntries([
      ...Array.from({ length: 2500 }, (_, n) => [`d${n % 7}/${n}`, `${n}\n`]),
      ...names.flatMap((name) => [name, `${name.slice(0, 250)}.d/in`].map((path) => [path, `-%s\\c${name}`])),
      ['empty', ''],
      ['binary', Buffer.from(Array.from({ length: 512 }, (_, n) => n % 256))],
      ['large', randomBytes(200_000)],
    ]);
    const [from, d] = [folder(files), folder()];

    const { result, runs } = await run(copy, { src: `${from}/`, dest: d });

    expect(result).toMatchObject({ changed: true });
    expect(runs).toBeLessThan(10);
    expect(tree(d)).toEqual(tree(from));
    for (const name of ['binary', 'large']) expect(readFileSync(`${d}/${name}`)).toEqual(files[name]);
  }, 60_000);

  it.runIf(isRoot)("gives a folder's files what a file that is copied alone gets", async () => {
    const from = folder({ 'shared/new': 'one', 'shared/old': 'two', 'bin/a': 'three', 'usr/bin/b': 'four' });
    const place = () => {
      const d = folder({ 'shared/old': '', 'usr/bin/other': '' });
      symlinkSync('usr/bin', `${d}/bin`);
      chownSync(`${d}/shared`, 0, 77);
      chmodSync(`${d}/shared`, 0o2775);
      chownSync(`${d}/shared/old`, 55, 66);
      chmodSync(`${d}/shared/old`, 0o4750);
      return d;
    };
    const [together, alone] = [place(), place()];
    const names = ['shared/new', 'shared/old', 'bin/a', 'usr/bin/b'];

    await converge(together, copy, { src: `${from}/`, dest: together });

    for (const name of names) await run(copy, { src: `${from}/${name}`, dest: `${alone}/${name}` });
    const owners = (d) => names.map((name) => `${statSync(`${d}/${name}`).uid}:${statSync(`${d}/${name}`).gid}`);
    expect(owners(together)).toEqual(['0:77', '55:66', '0:0', '0:0']);
    expect([tree(together), owners(together)]).toEqual([tree(alone), owners(alone)]);
  });

  it("leaves a folder's old files, and nothing else, if the new ones cannot be finished", async () => {
    const [from, d] = [folder({ a: 'new', 'sub/b': 'new' }), folder({ a: 'old', 'sub/b': 'old' })];
    const before = tree(d);
    const { result } = await run(copy, { src: `${from}/`, dest: d, owner: 'no-such-user' });
    expect(result.msg).toMatch(/write .*\/a and 1 more files.*no-such-user/s);
    expect(tree(d)).toEqual(before);
  });

  it('copies a file that is on the host', async () => {
    const d = folder({ a: 'one' });
    await converge(d, copy, { src: `${d}/a`, dest: `${d}/b`, remote_src: true, mode: 0o600 });
    expect(tree(d).b).toBe('600 one');
  });

  it('assembles fragments and fetches the result', async () => {
    const d = folder({ 'parts/2': 'two\n', 'parts/1': 'one', 'parts/.hidden': 'no' });
    await converge(d, assemble, { src: `${d}/parts`, dest: `${d}/all`, delimiter: '--', ignore_hidden: true });
    await converge(d, fetch, { src: `${d}/all`, dest: `${d}/back` }, { vars: { inventory_hostname: 'web' } });
    expect(tree(d)[`back/web${d}/all`]).toBe('644 one\n--\ntwo\n');
  });
});

describe('diffs', () => {
  const diffOf = async (old: string | Buffer, next: string | Buffer, vault?: string) => {
    const d = folder({ old, next });
    const context = { decryptFile: () => (vault === undefined ? undefined : Buffer.from(vault)) };
    return (await gnu.run(copy, { src: `${d}/next`, dest: `${d}/old` }, { diff: true, check: true, context })).diffs[0];
  };

  it('show both texts', async () => {
    expect(await diffOf('one\n', 'two\n')).toMatchObject({ before: 'one\n', after: 'two\n' });
  });

  it('name binary and huge files instead', async () => {
    expect((await diffOf('a\0b', 'text'))?.after).toMatch(/binary/);
    expect((await diffOf('x'.repeat(200_000), 'text'))?.after).toMatch(/too large/);
    expect((await diffOf('text', 'x'.repeat(200_000)))?.after).toMatch(/too large/);
  });

  it("show neither a vault's text nor what it replaces", async () => {
    const diff = await diffOf('old-password', 'ciphertext', 'new-password');
    expect(diff?.after).toMatch(/secret/);
    expect(JSON.stringify(diff)).not.toMatch(/password/);
  });
});

describe('copy', () => {
  it('sees a controller file change between tasks', async () => {
    const d = folder({ from: 'one' });
    await gnu.converge(d, copy, { src: `${d}/from`, dest: `${d}/to` });
    writeFileSync(`${d}/from`, 'two!');
    await gnu.converge(d, copy, { src: `${d}/from`, dest: `${d}/to` });
  });

  it('refuses a folder that links to itself', async () => {
    const d = folder({ 'from/a': '' });
    symlinkSync('.', `${d}/from/loop`);
    expect((await gnu.run(copy, { src: `${d}/from`, dest: `${d}/to` })).result.msg).toMatch(/local_follow/);
  });
});

describe('fetch', () => {
  it('never writes outside dest', async () => {
    const d = folder({ a: '' });
    const src = `${d}${'/..'.repeat(20)}${d}/a`;
    expect((await gnu.run(fetch, { src, dest: `${d}/back` })).result.msg).toMatch(/outside/);
    expect(existsSync(`${d}/back`)).toBe(false);
  });
});

describe('template', () => {
  it('takes the dialect from the extension, and writes other line ends and encodings', async () => {
    const d = folder({
      'a.j2': '{% for n in names %}\n{{ n | upper }}\n{% endfor %}\n',
      'b.hbs': '{{#each names}}{{ this }}\n{{/each}}',
    });
    const options = { vars: { names: ['é', 'b'] }, folder: d };
    await gnu.converge(d, template, { src: 'a.j2', dest: `${d}/a` }, options);
    await gnu.converge(
      d,
      template,
      { src: 'b.hbs', dest: `${d}/b`, newline_sequence: '\\r\\n', output_encoding: 'cp1252' },
      options,
    );
    expect(tree(d).a).toBe('644 É\nB\n');
    expect(readFileSync(`${d}/b`, 'latin1')).toBe('é\r\nb\r\n');
  });
});
