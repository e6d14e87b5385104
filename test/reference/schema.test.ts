import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { builtinModules } from '../../src/modules/index.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { moduleReference } from '../../src/reference/modules.js';
import { tsplay } from '../support/cli.js';

const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false, inlineRefs: false, code: { optimize: false } });
const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');
const faults = (yaml: string) => (ajv.validate('playbook', parse(yaml)) ? [] : [ajv.errorsText()]);
const asPlay = (tasks: string) => JSON.stringify([{ hosts: 'all', tasks: [parse(tasks, { merge: true })].flat() }]);
const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(join(packageRoot, folder), { recursive: true, encoding: 'utf8' }).flatMap((name) =>
    pattern.test(name) ? join(folder, name) : [],
  );

let schemas: Record<string, unknown>[];
beforeAll(async () => {
  const cwd = join(packageRoot, 'examples/own-module');
  schemas = await Promise.all(
    [[], ['--tasks']].map(async (flags) => JSON.parse((await tsplay(['schema', ...flags], { cwd })).stdout)),
  );
  ajv.addSchema(schemas[0], 'playbook');
});

test("the bundled playbooks and roles, each module's example and a user's own module are valid", () => {
  const texts = [
    ...[...filesIn('playbooks', /\.yaml$/), 'examples/own-module/play.yaml'].map((path) => [path, read(path)]),
    ...filesIn('roles', /\/(tasks|handlers)\/.*\.yaml$/).map((path) => [path, asPlay(read(path))]),
    ...builtinModules.map(({ name, example }) => [name, asPlay(example)]),
  ];
  expect(texts.length).toBeGreaterThan(100);
  expect(texts.map(([name, text]) => [name, faults(text)]).filter(([, found]) => found.length > 0)).toEqual([]);
});

test('a file of tasks has the same schema as the tasks of a play', () => {
  expect(schemas[1]).toEqual({ ...schemas[0], title: expect.any(String), items: { $ref: '#/definitions/step' } });
});

test.each([
  '- copy: { dset: /a }',
  '- cpoy: { dest: /a }',
  '- ansible.builtin.file: { path: /a, state: folder }',
  '- { command: id, become: perhaps }',
  '- { block: [], loop: [1] }',
  '- block: [{ command: id, whn: x }]',
])('%s is invalid', (tasks) => {
  expect(faults(asPlay(tasks))).not.toEqual([]);
});

test('templates and the booleans of YAML 1.1 are valid wherever a value is', () => {
  expect(
    faults(asPlay('- { file: { path: /a, state: "{{ s }}", force: yes }, become: "{{ b }}", with_items: [] }')),
  ).toEqual([]);
});

test('docs/modules.md is current (npm run docs rewrites it)', () => {
  expect(read('docs/modules.md')).toBe(moduleReference(builtinModules));
});
