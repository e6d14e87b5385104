import { expect, test } from 'vitest';
import { parseKeyValues } from '../../src/document/key-value.js';
import { playOf, project } from '../support/play.js';

const parse = (text, isKey = () => true) => {
  const { pairs, rest } = parseKeyValues(text, isKey);
  return [Object.fromEntries(pairs.map(({ key, value }) => [key, value])), rest];
};

test('quotes and template tags hold a value together', () => {
  expect(parse(`a=1 b="x y" c='{{ d | default("p q") }}' e={{ f }}/g h="1\\n2"`)).toEqual([
    { a: '1', b: 'x y', c: '{{ d | default("p q") }}', e: '{{ f }}/g', h: '1\n2' },
    '',
  ]);
});

test('a command keeps its own spacing, lines and assignments', () => {
  expect(parse('A=1  make "chdir=x"\n  done chdir=/src', (key) => key === 'chdir')).toEqual([
    { chdir: '/src' },
    'A=1  make "chdir=x"\n  done',
  ]);
});

test("a variable's value cannot add an argument", async () => {
  const { play, read } = project(playOf('- copy: content={{ text }} dest={{ dir }}/out'));
  await play({ extraVars: ['{"text": "x mode=0777"}'] });
  expect(read('out')).toBe('x mode=0777');
});
