import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { InputError, Problems } from '../../../src/document/diagnostic.js';
import { type Dict, OMIT, own, type Value } from '../../../src/document/value.js';
import { parseYaml, toValue } from '../../../src/document/yaml.js';
import { compileExpression, compileTemplate, evaluateCondition, isTemplate } from '../../../src/template/compile.js';
import { fromJson, toJson } from '../../../src/template/filters/json.js';
import { at, scopeOf } from '../scope.js';
import { conditions, files, folder, type Recorded, recordFile, values } from './cases.js';

const recorded: Recorded = JSON.parse(readFileSync(recordFile, 'utf8'));
const [variables] = parseYaml(
  readFileSync(join(folder, 'variables.yaml'), 'utf8'),
  'variables.yaml',
  new Problems(),
).map(toValue) as [Dict];
const scope = scopeOf(variables, {
  searchPath: [folder],
  get(name): Value | undefined {
    const value = name === 'omit' ? OMIT : own(variables, name);
    return typeof value === 'string' && isTemplate(value, 'jinja')
      ? compileTemplate(value, 'jinja', at).evaluate(scope)
      : value;
  },
});

const FAILS = null;

/** Where tsplay knowingly differs, with what it gives instead. The manual lists these. */
const DIFFERENCES = new Map<string, Value>([
  ["{{ [1, omit] | join(',') }}", FAILS],
  ["{{ 'a' if false }}", ''],
  ["{{ ('a' if false) | default('b') }}", 'b'],
  ['{% set x %}{% endset %}{{ [x] }}', ['']],
  ["{{ lookup('first_found', ['absent.txt', 'note.txt']) | basename }}", 'note.txt'],
  ["{{ 'false' }}", false],
  ['{{ (1, 2) == [1, 2] }}', true],
  [
    '{% for node in tree recursive %}{{ node.name }}({{ loop(node.children | default([])) }}){% endfor %}',
    'a(b(c())d())',
  ],
  ['a recursive loop', 'a\n  b\n    c\n  d\n'],
]);

/** Compares as Python's JSON text, so that the order of keys counts, and 2.0 is not 2. */
function expectSame(run: () => Value, results: Recorded['values'], name: string): void {
  const ours = DIFFERENCES.get(name);
  const expected = ours === undefined ? results[name] : ours === FAILS ? null : JSON.stringify(ours);
  expect(results[name], 'run "npm run record:templates"').toBeDefined();
  const style = { sortKeys: false, ensureAscii: false };
  if (typeof expected === 'string') expect(toJson(run(), style)).toBe(toJson(fromJson(expected), style));
  else expect(run).toThrow(InputError);
}

describe(`gives what ansible-core ${recorded.ansible} gives`, () => {
  test.each(values)('%s', (source) => {
    expectSame(() => compileTemplate(source, 'jinja', at).evaluate(scope), recorded.values, source);
  });

  test.each(conditions)('when: %s', (source) => {
    expectSame(() => evaluateCondition(compileExpression(source, at), scope), recorded.conditions, source);
  });

  test.each(files)('a file: $name', ({ name, text }) => {
    const start = { file: join(folder, 'case.j2'), line: 1, column: 1 };
    expectSame(() => compileTemplate(text, 'jinja', start, { file: true }).render(scope), recorded.files, name);
  });
});
