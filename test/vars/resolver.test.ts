import { describe, expect, test } from 'vitest';
import { parseYaml } from '../../src/document/yaml.js';
import type { Layer, Surroundings } from '../../src/vars/layer.js';
import { valueLayer } from '../../src/vars/resolve.js';
import { checkSelfReferences } from '../../src/vars/self-reference.js';
import { load } from '../inventory/load.js';

const around = (given: Partial<Surroundings>): Surroundings => ({
  defaults: [],
  vars: [],
  params: [],
  locals: () => undefined,
  searchPath: [],
  ...given,
});
const withVars = (yaml: string, hosts = 'a\nb') => load({ hosts, 'group_vars/all.yml': yaml });

const LEVELS = ['defaults', 'inventory', 'facts', 'vars', 'include_vars', 'set_fact', 'params', 'extra'];

test.each(LEVELS)('%s wins over every level below it, and remembers them', (top) => {
  const given = LEVELS.slice(0, LEVELS.indexOf(top) + 1);
  const layers = (level: string): Layer[] => (given.includes(level) ? [valueLayer(level, { x: level })] : []);
  const { resolver } = load(
    { hosts: given.includes('inventory') ? 'a x=inventory' : 'a' },
    { extraVars: top === 'extra' ? ['x=extra'] : [] },
  );
  for (const level of ['set_fact', 'include_vars'] as const)
    for (const layer of layers(level)) resolver.setVars('a', level, layer);
  if (given.includes('facts')) resolver.setFacts('a', { x: 'facts' });
  const scope = resolver.scope(
    'a',
    around({ defaults: layers('defaults'), vars: layers('vars'), params: layers('params') }),
  );
  expect(scope.get('x')).toBe(top);
  expect(scope.definitions('x').map(({ raw }) => raw)).toEqual(given.toReversed());
});

test('a scope sees what is set after it was made, on any host', () => {
  const { resolver, inventory } = withVars(
    `seen: "{{ hostvars.b.x | default('none') }} {{ groups.late | default([]) | length }}"`,
  );
  const scope = resolver.scope('a');
  expect(scope.get('seen')).toBe('none 0');
  resolver.setVars('b', 'set_fact', valueLayer('set_fact', { x: 1 }));
  expect(scope.get('seen')).toBe('1 0');
  inventory.add('c', ['late']);
  expect(scope.get('seen')).toBe('1 1');
});

test('facts have both spellings and are never rendered', () => {
  const { resolver, get } = withVars('copy: "{{ ansible_facts.hostname }}"');
  resolver.setFacts('a', { ansible_hostname: '{{ 6 * 7 }}' });
  expect([get('a', 'ansible_hostname'), get('a', 'copy')]).toEqual(['{{ 6 * 7 }}', '{{ 6 * 7 }}']);
  resolver.clearFacts('a');
  expect(get('a', 'ansible_facts')).toEqual({});
});

test('magic variables describe the host', () => {
  const { get, folder } = load({ hosts: '[web]\nw.example.test\n192.0.2.1\n[site:children]\nweb' });
  const names = ['inventory_hostname_short', 'group_names', 'inventory_dir', 'inventory_file'];
  expect(names.map((name) => get('w.example.test', name))).toEqual(['w', ['site', 'web'], folder, `${folder}/hosts`]);
  expect(get('192.0.2.1', 'inventory_hostname_short')).toBe('192.0.2.1');
  expect(get('localhost', 'ansible_connection')).toBe('local');
  expect(get('192.0.2.1', 'groups')).toBe(get('w.example.test', 'groups'));
});

test("hostvars renders only what is read, with that host's variables", () => {
  const { get } = withVars(
    'me: "{{ inventory_hostname }}"\nbroken: "{{ ( }}"\nall: "{{ groups.all | map(\'extract\', hostvars, \'me\') }}"',
  );
  expect(get('a', 'all')).toEqual(['a', 'b']);
});

test('omit leaves an entry out', () => {
  expect(withVars('d: { a: "{{ omit }}", b: [1, "{{ omit }}"] }').get('a', 'd')).toEqual({ b: [1] });
});

test("a group made during a run gets its group_vars and its parent's", () => {
  const { inventory, get } = load({ hosts: 'a', 'group_vars/late.yml': 'x: 1', 'group_vars/above.yml': 'x: 0\ny: 2' });
  expect(get('a', 'x')).toBeUndefined();
  expect(inventory.add('a', ['late'], undefined, ['above'])).toBe(true);
  expect(inventory.add('a', ['late'], undefined, ['above'])).toBe(false);
  expect([get('a', 'x'), get('a', 'y'), get('a', 'group_names')]).toEqual([1, 2, ['above', 'late']]);
});

test('extra vars take words, JSON and files, and the last wins', () => {
  const { folder } = load({ hosts: '', 'e.yml': 'c: [1]' });
  const { get } = load(
    { hosts: 'a' },
    { extraVars: ['a=1 b="x y" c=0 t={{ a ~ "!" }}', '{"n": 1}', `@${folder}/e.yml`] },
  );
  expect(['a', 'b', 'c', 'n', 't'].map((name) => get('a', name))).toEqual(['1', 'x y', [1], 1, '1!']);
  expect(load({ hosts: 'a' }, { extraVars: ['a=b c'] }).printed()).toContain('<-e>:1:5: error');
});

describe('a variable that refers to itself', () => {
  test('is an error that names the chain, and that a default does not hide', () => {
    const { get } = withVars('p: "{{ q }}"\nq: ["{{ r }}"]\nr: "{{ p | default(1) }}"');
    expect(() => get('a', 'q')).toThrow(/all.yml:1:1: the variable "p" refers to itself: p -> q -> r -> p/);
  });

  test('is found across hosts', () => {
    const { get } = load({ hosts: 'a x="{{ hostvars.b.x }}"\nb x="{{ hostvars.a.x }}"' });
    expect(() => get('a', 'x')).toThrow("x -> hostvars['a'].x -> x");
  });

  test('is found before a run, once, unless something overrides it', () => {
    const { resolver, problems, loader } = withVars(
      'p: "{{ q }}"\nq: "{{ p }}"\nown: "{{ own }}"\nname: "{{ \'name\' }}"\nbad: "{{ bad ( }}"',
    );
    const vars = parseYaml('own: 1', 'play.yml', problems).map((node) => loader.layer('play vars', node, 'jinja'));
    checkSelfReferences(resolver, ['a', 'b'], around({ vars }));
    expect(problems.all.map(({ message }) => message)).toEqual(['the variable "p" refers to itself: p -> q -> p']);
  });

  test('may read its own other members', () => {
    const { get } = withVars(
      'app: { dir: /srv, log: "{{ app.dir }}/log", files: { error: "{{ app.log }}/e", copy: "{{ app.files.error }}" } }',
    );
    expect(get('a', 'app')).toEqual({
      dir: '/srv',
      log: '/srv/log',
      files: { error: '/srv/log/e', copy: '/srv/log/e' },
    });
  });

  test.each(['m: { x: "{{ m.y }}", y: "{{ m.x }}" }', 'm: { x: "{{ m }}" }', 'm: { x: "{{ [m] }}" }'])(
    'may not go round inside itself: %s',
    (yaml) => {
      expect(() => withVars(yaml).get('a', 'm')).toThrow('refers to itself');
    },
  );

  test('ends a chain too long for the stack with an error', () => {
    const { get } = withVars(Array.from({ length: 500 }, (_, n) => `v${n}: "{{ v${n + 1} }}"`).join('\n'));
    expect(() => get('a', 'v0')).toThrow('through more than 100 other variables');
  });
});
