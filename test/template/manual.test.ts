import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lookupNames } from '../../src/template/compile.js';
import { helperNames } from '../../src/template/library.js';

test('the manual names every helper, filter, test and lookup', () => {
  const manual = readFileSync(new URL('../../docs/templates.md', import.meta.url), 'utf8');
  const named = new Set(manual.match(/`[^`\n]+`/g)?.flatMap((code) => code.split(/\W+/)));
  expect([...helperNames(), ...lookupNames()].filter((name) => /\w/.test(name) && !named.has(name))).toEqual([]);
});
