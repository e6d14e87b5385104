import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decode, encode } from '../../../src/document/bytes.js';
import { copy } from '../../../src/modules/files/copy.js';
import { file } from '../../../src/modules/files/file.js';
import { find } from '../../../src/modules/files/find.js';
import { lineinfile } from '../../../src/modules/files/lineinfile.js';
import { slurp } from '../../../src/modules/files/slurp.js';
import { connect } from '../../../src/transport/connect.js';
import type { Connection } from '../../../src/transport/connection.js';
import { sh } from '../../../src/transport/script.js';
import { runModule } from '../../support/module.js';
import { playOf, project } from '../../support/play.js';
import { folder, gnu, HOSTS, ordinary, testHost, tree } from './hosts.js';

describe('the old file stays whole and nothing is left', () => {
  const content = 'x'.repeat(100_000);

  it('when no more can be written', async () => {
    const full = testHost('full', (script) => sh`trap '' XFSZ; ulimit -f 8; ${script}`);
    const d = folder({ a: 'old' });
    expect((await full.run(copy, { dest: `${d}/a`, content })).result.msg).toMatch(/could not write .*File too large/);
    expect(tree(d)).toEqual({ a: '644 old' });
  });

  it('when a stream meets a full disk', async () => {
    const full = testHost('full', (script) => sh`trap '' XFSZ; ulimit -f 8; ${script}`);
    const [from, d] = [folder({ big: randomBytes(300_000) }), folder({ a: 'old' })];
    expect((await full.run(copy, { src: `${from}/big`, dest: `${d}/a` })).result.msg).toMatch(/File too large/);
    expect(tree(d)).toEqual({ a: '644 old' });
  });

  it('in a read-only folder', async () => {
    const d = folder({ a: 'old' });
    chmodSync(`${d}/a`, 0o666);
    chmodSync(d, 0o555);
    expect((await ordinary.run(copy, { dest: `${d}/a`, content })).result.msg).toMatch(
      /could not write .*Permission denied/,
    );
    expect(tree(d)).toEqual({ a: '666 old' });
  });

  it('when the input is cut short', async () => {
    const d = folder({ a: 'old' });
    const cut = testHost('cut', (script) => sh`head -c 5000 | (eval ${script.text})`);
    expect((await cut.run(copy, { dest: `${d}/a`, content })).result.msg).toMatch(/checksum/);
    expect(tree(d)).toEqual({ a: '644 old' });
  });

  it('when the source changes during the run', async () => {
    const [from, d] = [folder({ big: randomBytes(300_000) }), folder({ a: 'old' })];
    const beforeApply = () => writeFileSync(`${from}/big`, randomBytes(200_000));
    expect((await gnu.run(copy, { src: `${from}/big`, dest: `${d}/a` }, { beforeApply })).result.msg).toMatch(
      /changed/,
    );
    await expect.poll(() => tree(d)).toEqual({ a: '644 old' });
  });

  it('when the connection closes during validation', async () => {
    const [d, signs] = [folder({ a: 'old' }), folder()];
    const connection: Connection = connect({ kind: 'local', address: 'localhost' }, { warn: () => {} });
    const validate = `sh -c 'touch ${signs}/began; sleep 60' %s`;
    const outcome = runModule(copy, { dest: `${d}/a`, content, validate }, { connection }).catch((error) => error);
    await expect.poll(() => readdirSync(signs), { timeout: 20_000 }).toEqual(['began']);
    await connection.close();
    expect(await outcome).toBeInstanceOf(Error);
    await expect.poll(() => tree(d), { timeout: 20_000 }).toEqual({ a: '644 old' });
  });
});

it("removes what a killed run left, and not a live run's file", async () => {
  const [dead, live] = [spawnSync('true').pid, process.pid].map((pid) => `.tsplay-${pid}-0123456789ab`) as [
    string,
    string,
  ];
  const d = folder({ [dead]: 'partial', [`${dead}.dir/tree/a`]: '', [live]: 'partial', '.tsplay-notes': '' });
  await gnu.run(copy, { dest: `${d}/a`, content: 'new' });
  expect(readdirSync(d).sort()).toEqual([live, '.tsplay-notes', 'a']);
});

it('a folder copy keeps its files private, notices damage, and removes what a killed one left', async () => {
  const [from, d, seen] = [folder({ 'sub/a': 'new', 'sub/b': 'new' }), folder({ 'sub/a': 'old' }), folder()];
  const args = { src: `${from}/`, dest: d };
  const atTheSum = (step) =>
    testHost('hooked', (script) => sh`cat() { [ $# = 0 ] || { ${step}; }; command cat "$@"; }; ${script}`);

  const damaged = await atTheSum(sh`stat -c %a "\${1%/*}" >${seen}/mode; echo >>"$1"`).run(copy, args);
  expect(damaged.result.msg).toContain('does not match its checksum');
  expect([tree(seen), tree(d)]).toEqual([{ mode: '600 700\n' }, { sub: '755/', 'sub/a': '644 old' }]);

  await atTheSum(sh`read -r _ _ _ up _ </proc/self/stat; read -r _ _ _ up _ </proc/$up/stat; kill -9 $up`).run(
    copy,
    args,
  );
  expect(readdirSync(`${d}/sub`)).toEqual([expect.stringMatching(/^\.tsplay-/), 'a']);
  await gnu.run(copy, args);
  expect(tree(d)).toEqual(tree(from));
});

it('keeps a file private until it has its mode', async () => {
  const d = folder();
  const watching = testHost(
    'watching',
    (script) => sh`sha256sum() { stat -c %a "$t" >${d}/seen; command sha256sum; }; ${script}`,
  );
  await watching.run(copy, { dest: `${d}/a`, content: 'secret' });
  expect(tree(d)).toMatchObject({ seen: '644 600\n', a: '644 secret' });
});

describe('any string', () => {
  const awkward = fc.constantFrom(...' \n\r\t\'"\\`$*?[]{}();&|<>#~%!-.:=', '$(id)', '$HOME', '{{ x }}', 'é', '😀');
  const piece = fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 2 }));
  const anyText = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const anyName = anyText.map((text) => text.replace(/[/\0]/g, '')).filter((name) => !['', '.', '..'].includes(name));

  it.each(HOSTS)('survives as a name and as content, with $name utilities', async ({ run }) => {
    const property = fc.asyncProperty(anyName, anyText, async (name, content) => {
      const d = folder();
      const path = `${d}/from/x${name}/${name}`;
      await run(file, { path: `${d}/from/x${name}`, state: 'directory' });
      await run(copy, { dest: path, content });
      expect((await run(slurp, { src: path })).result.content).toBe(Buffer.from(content).toString('base64'));
      expect((await run(find, { paths: d, recurse: true, hidden: true })).result.files).toMatchObject([{ path }]);
      await run(file, { path: `${d}/from/link`, src: name, state: 'link', force: true });
      await run(lineinfile, { path, line: 'end', insertbefore: 'BOF' });
      const args = { src: `${d}/from/`, dest: `${d}/to`, remote_src: true };
      await run(copy, args);
      expect((await run(copy, args)).result).toEqual({ changed: false, src: args.src, dest: args.dest });
      expect(tree(`${d}/to`)).toEqual(tree(`${d}/from`));
      expect(tree(`${d}/to`).link).toBe(`-> ${name}`);
      expect(readFileSync(path, 'utf8').replace(/end\r?\n/, '')).toBe(content);
    });
    await fc.assert(property, {
      seed: 6,
      numRuns: 12,
      examples: [
        ['-n', ''],
        ['a\n', '\0'],
        ['-', '%s\\n'],
      ],
    });
  });

  it('of bytes survives as text', () => {
    const property = fc.property(fc.uint8Array({ maxLength: 64 }), (bytes) =>
      encode(decode(Buffer.from(bytes))).equals(bytes),
    );
    fc.assert(property, { seed: 6, numRuns: 2000 });
  });
});

it("another machine's temporary file in a shared folder is left alone for a day", async () => {
  const [fresh, old] = [1, 2].map((n) => `.tsplay-m00000000.1-${spawnSync('true').pid}-0123456789a${n}`);
  const { dir, play } = project(playOf('- copy: { content: x, dest: "{{ dir }}/shared/a" }'), {
    files: { [`shared/${fresh}`]: '', [`shared/${old}`]: '' },
  });
  utimesSync(`${dir}/shared/${old}`, 0, 0);
  await play();
  expect(readdirSync(`${dir}/shared`).sort()).toEqual([fresh, 'a']);
});
