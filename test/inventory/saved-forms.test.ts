import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { declaredVariables, listInventory } from '../../src/inventory/listing.js';
import { load } from './load.js';

const sample = (name: string): string => readFileSync(new URL(`cases/${name}`, import.meta.url), 'utf8');

const SAMPLES = {
  INI: '[web]\nw1 note="é ü" port=80\n[web:vars]\nversion=1.30\n',
  YAML: 'web:\n  hosts:\n    w1:\n      note: é ü\n  vars:\n    version: 1.30\n',
  Clusterfile: sample('Clusterfile'),
  KubeKey: sample('kubekey.yaml'),
};

const FORMS: Record<string, (text: string) => string | Buffer> = {
  'a byte order mark': (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'bare CR': (text) => text.replaceAll('\n', '\r'),
  'UTF-16 from PowerShell': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  'UTF-16 without a mark': (text) => Buffer.from(text, 'utf16le'),
  'blank lines and trailing spaces': (text) => `\n${text.replaceAll('\n', '  \n\n')}`,
  comments: (text) => `# top\n${text.replaceAll('\n', '\n# between\n')}`,
  'a Latin-1 comment': (text) => Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(text)]),
  'no final newline': (text) => text.trimEnd(),
};
const YAML_FORMS: typeof FORMS = {
  'a leading ---': (text) => `---\n${text}`,
  'empty documents around it': (text) => `---\n# nothing\n---\n${text}...\n---\n`,
};

function listing(content: string | Buffer) {
  const { inventory, resolver, problems, printed } = load({ hosts: content });
  expect(problems.failed, printed()).toBe(false);
  expect(inventory.hosts()).not.toEqual([]);
  return listInventory(inventory, inventory.hosts(), declaredVariables(resolver, true));
}

describe.each(Object.entries(SAMPLES))('%s', (format, text) => {
  test.each(Object.entries({ ...FORMS, ...(format !== 'INI' && YAML_FORMS) }))('reads the same with %s', (_, save) => {
    expect(listing(save(text))).toEqual(listing(text));
  });
});

test.each([SAMPLES.INI, SAMPLES.YAML])('version 1.30 keeps its zero', (hosts) => {
  const { get } = load({ hosts, 'group_vars/all.yml': 'image: "app:v{{ version }}"' });
  expect(get('w1', 'image')).toBe('app:v1.30');
});

test('the documents of one YAML inventory add up', () => {
  expect(load({ 'h.yml': 'a: { hosts: { x: } }\n---\nb: { hosts: { y: } }' }).inventory.hosts()).toEqual(['x', 'y']);
});

test('a saved --list reads back as the same inventory', () => {
  const first = listing(SAMPLES.KubeKey);
  expect(listing(JSON.stringify(first))).toEqual(first);
});

test('a value in a Windows code page is refused, not guessed', () => {
  expect(load({ hosts: Buffer.from('a\nb x=café', 'latin1') }).printed()).toContain(
    'hosts:2:8: error: this line is neither UTF-8',
  );
});

test.each([
  ['hosts.yaml', 'all:\n  hosts:\n    a:\n      x: |\n        # café\n'],
  ['hosts.yaml', 'all:\n  hosts:\n    a:\n      x: !unsafe |\n        # café\n'],
  ['hosts', 'a\n[all:vars]\nx=b # café\n'],
])('in %s, so is one that only looks like a comment', (name, text) => {
  expect(load({ [name]: Buffer.from(text, 'latin1') }).printed()).toContain('error: this line is neither UTF-8');
  expect(load({ [name]: text.replace('é', '\uFFFD') }).problems.failed).toBe(false);
});

test.each([
  ['a\nbb\0\n', '2:3'],
  ['aa\nbb\0\n', '2:3'],
  ['\uFEFFaa\nbb\0\n', '2:3'],
  ['aa\nbb\n\0\0', '3:1'],
  [Buffer.from('a\nb\0', 'utf16le'), '2:2'],
  [Buffer.from('a\nb', 'utf16le').subarray(0, 5), '1:2'],
])('a stray zero byte in %j is refused where it stands', (hosts, place) => {
  expect(load({ hosts }).printed()).toContain(`hosts:${place}: error: this is not a text file`);
});
