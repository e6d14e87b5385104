import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { runLookup } from '../../src/template/compile.js';
import { searchFile } from '../../src/template/search.js';
import { at, evaluator, failure, scopeOf } from './scope.js';

const root = mkdtempSync(join(tmpdir(), 'tsplay-lookups-'));
afterAll(() => rmSync(root, { recursive: true }));
for (const [path, text] of Object.entries({
  'role/templates/a.hbs': '{{#each list}}{{this}}{{/each}}',
  'role/templates/plain.conf': '{{ upper name }}',
  'role/templates/sub/outer.j2': "{% include 'beside.j2' %}{% include 'shared.j2' %} {{ template_path | basename }}",
  'role/templates/sub/beside.j2': 'beside ',
  'role/templates/self.j2': "{% include 'self.j2' %}",
  'role/templates/again.j2': "{{ lookup('template', 'again.j2') }}",
  'role/templates/bad.j2': "\n{% include 'worse.j2' %}",
  'role/templates/worse.j2': '\n\n {{ absent }}',
  'role/vars/Debian.yaml': '',
  'play/templates/shared.j2': 'shared',
  'play/files/note': '{{ name }}',
})) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}
const searchPath = [join(root, 'role'), join(root, 'play')];
const vars = { name: 'a', list: [1, 2], playbook_dir: root };
const jinja = (source: string, more = {}) => evaluator('jinja')(source, vars, { searchPath, ...more });

test('files are looked for under the folder, then bare, nearest first', () => {
  const tried = ['role/files/note', 'role/note', 'play/files/note'].map((path) => join(root, path));
  expect(searchFile(searchPath, 'files', 'note')).toEqual({ found: tried[2], tried });
  expect(failure(() => jinja("{{ lookup('file', 'absent') }}")).message).toContain(join(root, 'play/absent'));
});

test("a file's text is not rendered", () => {
  expect(jinja("{{ lookup('file', 'note') }}")).toBe('{{ name }}');
});

test("a looked-up template has its extension's dialect, or else the caller's", () => {
  expect(jinja("{{ lookup('template', 'a.hbs') }}")).toBe('12');
  expect(evaluator('handlebars')('{{ lookup "template" "plain.conf" }}', vars, { searchPath })).toBe('A');
});

test('includes are found along the search path and beside the template', () => {
  expect(jinja("{{ lookup('template', 'sub/outer.j2') }}")).toBe('beside shared outer.j2');
});

test('a failure in an included file points into that file', () => {
  expect(failure(() => jinja("{{ lookup('template', 'bad.j2') }}")).message).toContain(
    'worse.j2:3:5: "absent" is undefined',
  );
});

test.each(['self.j2', 'again.j2'])('%s, which leads back to itself, ends in an error', (name) => {
  expect(failure(() => jinja(`{{ lookup('template', '${name}') }}`)).message).toMatch(/nested (more than|too)/);
});

test('first_found looks in the folder of the kind of task', () => {
  const scope = scopeOf({}, { searchPath, searchFolder: 'vars' });
  expect(runLookup('first_found', ['Ubuntu.yaml', 'Debian.yaml'], scope, at)).toEqual([
    join(root, 'role/vars/Debian.yaml'),
  ]);
  expect(failure(() => runLookup('first_found', ['x'], scope, at)).message).toMatch(
    /^play\.yaml:3:5: none of these files/,
  );
});

test('a password is made once, and kept private', () => {
  const source = "{{ lookup('password', 'secrets/db length=12 chars=digits') }}";
  const first = jinja(source);
  expect(first).toMatch(/^\d{12}$/);
  expect(jinja(source)).toBe(first);
  expect(readFileSync(join(root, 'secrets/db'), 'utf8')).toBe(`${first}\n`);
  expect(statSync(join(root, 'secrets/db')).mode & 0o777).toBe(0o600);
});

test('nothing with a side effect or a changing answer runs while looking ahead', () => {
  const sources = [
    "lookup('pipe', 'touch ran')",
    "lookup('pipe', 'touch ran', errors='ignore')",
    "lookup('lines', 'touch ran') | default('')",
    "lookup('password', 'ran')",
    "lookup('random_choice', 1)",
    '9 | random',
    '[1, 2] | shuffle',
    "'a' | password_hash",
    'now()',
    "'%s' | strftime",
  ];
  for (const source of sources)
    expect(failure(() => jinja(`{{ ${source} }}`, { speculative: true })).message).toContain('ahead');
  expect(existsSync(join(root, 'ran'))).toBe(false);
  jinja("{{ lookup('pipe', 'touch ran') }}");
  expect(existsSync(join(root, 'ran'))).toBe(true);
});

test('errors="warn" warns', () => {
  const warnings: string[] = [];
  expect(
    jinja("{{ q('pipe', 'echo no >&2; exit 3', errors='warn') }}", { warn: (text: string) => warnings.push(text) }),
  ).toEqual([]);
  expect(warnings).toEqual(['the lookup pipe failed: the command ended with status 3: no']);
});
