import { appendFileSync, chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import { blockinfile } from '../../../src/modules/files/blockinfile.js';
import { iniFile } from '../../../src/modules/files/ini-file.js';
import { lineinfile } from '../../../src/modules/files/lineinfile.js';
import { replace } from '../../../src/modules/files/replace.js';
import type { Module } from '../../../src/modules/module.js';
import { folder, gnu, HOSTS, tree } from './hosts.js';

/** The file after the edit. Texts are Latin-1, so that each character is one byte. */
async function edited(text: string, module: Module, args: Dict): Promise<string> {
  const d = folder({ a: Buffer.from(text, 'latin1') });
  await gnu.converge(d, module, { path: `${d}/a`, ...args });
  return readFileSync(`${d}/a`, 'latin1');
}

describe('files as people save them', () => {
  it('keeps CRLF, and ends new lines so too', async () => {
    expect(await edited('a=1\r\nb=2\r\n', lineinfile, { regexp: '^a=\\d$', line: 'a=3' })).toBe('a=3\r\nb=2\r\n');
    expect(await edited('a\r\nb', lineinfile, { line: 'c' })).toBe('a\r\nb\r\nc\r\n');
    expect(await edited('a\r\n', blockinfile, { block: 'x\ny', marker: '#{mark}' })).toBe(
      'a\r\n#BEGIN\r\nx\r\ny\r\n#END\r\n',
    );
    expect(await edited('[s]\r\na = 1\r\n', iniFile, { section: 's', option: 'a', value: 2 })).toBe('[s]\r\na = 2\r\n');
    expect(await edited('a=1\r\nb=2\r\n', replace, { regexp: '^a=1.*$', replace: 'a=3' })).toBe('a=3\r\nb=2\r\n');
  });

  it('shows the CR to a pattern that asks for it', async () => {
    expect(await edited('a\r\nb\r\n', replace, { regexp: '\\r$' })).toBe('a\nb\n');
  });

  it('keeps bytes that are not UTF-8', async () => {
    const odd = 'caf\xe9 \xff\xed\xb2\x80 \xc3\xa9\0\n';
    expect(await edited(odd, lineinfile, { line: 'é' })).toBe(`${odd}\xc3\xa9\n`);
    expect(await edited(`${odd}a`, replace, { regexp: '^a', replace: 'b' })).toBe(`${odd}b`);
  });

  it('keeps a byte order mark first', async () => {
    expect(await edited('\xef\xbb\xbfa\n', lineinfile, { line: 'b', insertbefore: '^a' })).toBe('\xef\xbb\xbfb\na\n');
  });

  it('edits in a named encoding', async () => {
    expect(await edited('\xe9\n', lineinfile, { regexp: 'é', line: '€', encoding: 'cp1252' })).toBe('\x80\n');
    expect(await edited('\xff\xfea\0\n\0', lineinfile, { line: 'b', encoding: 'utf-16' })).toBe(
      '\xff\xfea\0\n\0b\0\n\0',
    );
  });
});

describe.each(HOSTS)('with $name utilities', ({ run, converge }) => {
  it('edits what a link points to', async () => {
    const d = folder({ real: 'a\n' });
    symlinkSync('real', `${d}/link`);
    await converge(d, lineinfile, { path: `${d}/link`, line: 'b' });
    expect(tree(d)).toEqual({ real: '644 a\nb\n', link: '-> real' });
  });

  it("keeps another program's change that came after the probe", async () => {
    const d = folder({ a: 'one\n' });
    await run(
      lineinfile,
      { path: `${d}/a`, line: 'mine' },
      { beforeApply: () => appendFileSync(`${d}/a`, 'theirs\n') },
    );
    expect(tree(d)).toEqual({ a: '644 one\ntheirs\nmine\n' });
  });
});

it('loses no line when many tasks edit one file at once', async () => {
  const d = folder();
  const wanted = Array.from({ length: 8 }, (_, index) => `host${index}`);
  await Promise.all(wanted.map((line) => gnu.run(lineinfile, { path: `${d}/a`, line, create: true })));
  expect(readFileSync(`${d}/a`, 'utf8').trim().split('\n').sort()).toEqual(wanted);
});

it('adds a line that is really several only once', async () => {
  expect(await edited('a\n', lineinfile, { line: 'b\nc' })).toBe('a\nb\nc\n');
});

it('names the argument with a bad regular expression', async () => {
  expect((await gnu.run(lineinfile, { path: `${folder({ a: '' })}/a`, regexp: '(', line: '' })).result.msg).toMatch(
    /^regexp: .* not a valid/,
  );
});

describe('ini_file', () => {
  it('replaces a link with a file as private as the one that it led to', async () => {
    const d = folder({ real: 'a = 1\n' });
    chmodSync(`${d}/real`, 0o600);
    symlinkSync('real', `${d}/link`);
    await gnu.converge(d, iniFile, { path: `${d}/link`, option: 'b', value: 2 });
    expect(tree(d)).toEqual({ real: '600 a = 1\n', link: '600 a = 1\nb = 2\n' });
  });

  const text = 'top = 1\n\n[a]\n#x = 0\ny=1\ny=2\n\n# about b\n[b]\nx = 5\n';

  it.each<[string, Dict, string]>([
    ['revives a commented option', { section: 'a', option: 'x', value: 9 }, text.replace('#x = 0', 'x = 9')],
    ['drops other values', { section: 'a', option: 'y', value: 2 }, text.replace('y=1\ny=2', 'y = 2')],
    ['adds a value', { section: 'a', option: 'y', value: 3, exclusive: false }, text.replace('y=2\n', 'y=2\ny = 3\n')],
    ['adds before the first section', { option: 'z', value: 1, no_extra_spaces: true }, text.replace('\n', '\nz=1\n')],
    ['adds a section', { section: 'c', option: 'v', values: [1, 2] }, `${text}[c]\nv = 1\nv = 2\n`],
    ['adds a bare option', { section: 'b', option: 'on', allow_no_value: true }, `${text}on\n`],
    [
      'removes one value',
      { section: 'a', option: 'y', value: 1, state: 'absent', exclusive: false },
      text.replace('y=1\n', ''),
    ],
    ['removes a section', { section: 'b', state: 'absent' }, text.replace('[b]\nx = 5\n', '')],
  ])('%s', async (_, args, expected) => expect(await edited(text, iniFile, args)).toBe(expected));
});
