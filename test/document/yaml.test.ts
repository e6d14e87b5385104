import { expect, test } from 'vitest';
import { Problems } from '../../src/document/diagnostic.js';
import { formatDiagnostic } from '../../src/document/print.js';
import { rememberSource } from '../../src/document/read.js';
import { parseYaml, toValue } from '../../src/document/yaml.js';

function parse(text: string) {
  const problems = new Problems();
  rememberSource('f.yaml', text);
  const nodes = parseYaml(text, 'f.yaml', problems);
  return {
    nodes,
    values: nodes.map(toValue),
    printed: problems.all.map((found) => formatDiagnostic(found)).join('\n'),
  };
}

test('a diagnostic underlines its place and points to related ones', () => {
  expect(parse('a:\n  key: 1\n  key: 2').printed).toBe(`f.yaml:3:3: error: duplicate key "key"
  3 |   key: 2
    |   ^^^
  Keep one of the two: the later would hide the earlier.
f.yaml:2:3: note: it is first given here
  2 |   key: 1
    |   ^^^`);
});

test.each(['1.30', '2.0', '0.10', '1.5', '12345678901234567890123'])(
  'the number %s prints as it was written',
  (text) => {
    const [value] = parse(text).values;
    expect(String(value)).toBe(text);
    expect(Number(value)).toBe(Number(text));
  },
);

test('a scalar keeps its text beside its value', () => {
  expect(parse('0644').nodes).toMatchObject([{ value: 420, text: '0644' }]);
});

test('an exponent without a point is a number in JSON only', () => {
  expect([parse('[1e-07]').values, parse('- 1e-07').values]).toEqual([[[1e-7]], [['1e-07']]]);
});

test('__proto__ is a key like any other', () => {
  expect(JSON.stringify(parse('__proto__: { polluted: 1 }').values)).toBe('[{"__proto__":{"polluted":1}}]');
});

test('!unsafe reaches into a collection', () => {
  expect(parse('!unsafe ["{{ a }}"]').nodes).toMatchObject([{ items: [{ tag: 'unsafe' }] }]);
});

const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
const tower = Array.from({ length: 200 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`).join('\n');

test.each([
  ['a bare template', 'a: {{ x }}', 'f.yaml:1:4: error: a value that starts with "{{" must be in quotes'],
  ['a bare template with more after it', 'a: 1\nb: {{ x }}/y', 'f.yaml:2:4: error: a value that starts with "{{"'],
  [
    'a bare template with a filter',
    "- {{ x | default('a', true) }}",
    'f.yaml:1:3: error: a value that starts with "{{"',
  ],
  ['a tab', 'a:\n\tb: 1', 'f.yaml:2:1: error: YAML cannot be indented with tabs'],
  ['a tab after a value', 'a:\n  b: 1\n  \tc: 1', /f.yaml:[23]:\d+: error/],
  [
    'no-break spaces as indentation',
    'a:\n\u00A0\u00A0b: 1',
    'f.yaml:2:1: error: there is a character here that only looks like a space',
  ],
  ['a no-break space after a value', 'a: root\u00A0', 'f.yaml:1:4: warning: there is a character'],
  ['a huge file', '#'.repeat(17 * 2 ** 20), 'over the limit of 16 MiB'],
  ['a colon in a value', 'msg: error: no', 'Put the value in quotes'],
  ['a slip-like line in a block', 'a: |\n  -x\n  k:v\nb: [1\nc: 2', 'broken YAML'],
  ['an open quote', 'a: "x\nb: 1', 'missing closing "quote'],
  ['an unknown alias', 'a: *.conf', 'there is no anchor'],
  ['an alias in its own anchor', 'a: &a [*a]', 'inside its own anchor'],
  ['an unknown tag', 'a: !secret x', 'the tag of this value is unknown'],
  ['a merge of text', '<<: x', 'merges a mapping'],
  ['an alias bomb', `a0: &a0 x\n${bomb}`, /f.yaml:8:\d+: error: aliases expand this file to more than/],
  ['deep brackets', '['.repeat(100_000), 'nested more than 100 levels'],
  ['deep dashes', `${'- '.repeat(100_000)}x`, 'nested more than 100 levels'],
  ['depth through aliases', `a0: &a0 x\n${tower}`, 'nested more than 100 levels'],
])('%s is explained', (_, text, message) => {
  expect(parse(text).printed).toMatch(message);
});
