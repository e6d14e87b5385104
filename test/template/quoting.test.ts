import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import type { Value } from '../../src/document/value.js';
import { evaluator, failure } from './scope.js';

const evaluate = evaluator('handlebars');
const options = { seed: 20, numRuns: 500 };
const awkward = fc.constantFrom(...'\'"\\$%`{}[]#;:,=-~*!&| \t\n\r\x01\x1b\x7f\x85\u2028');
const anyText = fc.string({
  unit: fc.oneof(awkward, fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }), fc.constantFrom('a', '1', 'no')),
});
const without = (pattern: RegExp) => anyText.filter((text) => !pattern.test(text));
const through = (source: string, value: Value) => evaluate(source, { value }) as string;

test('any text survives as a TOML value and key', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(parse(through('a = {{ to_toml value }}', text)).a).toBe(text);
      const value = { [text]: { [text]: [{ a: text }], list: [text, 1.5, true, {}], empty: {} }, top: 1 };
      expect(parse(through('a = {{ to_toml value }}', value)).a).toEqual(value);
      expect(through('{{ from_toml (to_toml_document value) }}', value)).toEqual(value);
    }),
    options,
  );
});

test('any text survives as JSON and as YAML', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const value = { [`k${text}`]: [text, { long: `${text} `.repeat(20) }] };
      for (const [write, read] of [
        ['to_json', 'from_json'],
        ['to_yaml', 'from_yaml'],
        ['to_nice_yaml', 'from_yaml'],
      ]) {
        expect(through(`{{ ${read} (${write} value) }}`, value)).toEqual(value);
      }
    }),
    { ...options, numRuns: 200 },
  );
});

test('any text survives as one word of a real shell', () => {
  const texts = fc.sample(without(/\0/), options);
  const input = texts.map((text) => through("printf '%s\\0' {{ quote value }}\n", text)).join('');
  expect(execFileSync('/bin/sh', { input, encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(texts);
});

/** Reads one quoted word by the rules of systemd.syntax(7), and fails on any specifier or variable left in it. */
function readUnitWord(word: string, isCommand: boolean): string {
  expect(word).toMatch(/^"(?:[^"\\\p{Cc}]|\\["\\]|\\u[\da-f]{4})*"$/u);
  const unescaped = word
    .slice(1, -1)
    .replace(/\\(?:u(....)|(.))/g, (_, code, char) => char ?? String.fromCharCode(Number.parseInt(code, 16)));
  return unescaped.replace(isCommand ? /[%$].?/gs : /%.?/gs, (pair) => {
    expect(pair[1]).toBe(pair[0]);
    return pair.slice(1);
  });
}

test('any text survives as a systemd value', () => {
  fc.assert(
    fc.property(without(/[\0\p{NChar}]/u), (text) => {
      expect(readUnitWord(through('{{ systemd_quote value }}', text), false)).toBe(text);
      expect(readUnitWord(through('{{ systemd_quote value command=true }}', text), true)).toBe(text);
    }),
    options,
  );
});

test('what a format cannot hold is refused', () => {
  expect(failure(() => through('{{ quote value }}', 'a\0')).message).toContain('NUL');
  expect(failure(() => through('{{ systemd_quote value }}', 'a\0')).message).toContain('NUL');
  expect(failure(() => through('{{ to_toml value }}', [null])).message).toContain('TOML');
});
