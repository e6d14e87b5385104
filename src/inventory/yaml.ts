import { inputError, type Position } from '../document/diagnostic.js';
import type { Entry, Node } from '../document/node.js';
import { didYouMean } from '../document/suggest.js';
import { declareHosts } from './host-names.js';
import type { Reading } from './reader.js';

const KEYS = ['hosts', 'vars', 'children'];

/** Ansible's YAML inventory: groups, each with `hosts`, `vars` and `children`. */
export function readYamlInventory(document: Node, reading: Reading): void {
  if (document.kind !== 'map') {
    const fix = 'It starts with a group, such as "all:", which holds "hosts:".';
    throw inputError('an inventory must be a mapping of groups', document.at, fix);
  }
  const plugin = document.entries.get('plugin');
  if (plugin?.value.kind === 'scalar' && plugin.value.value !== null) {
    const fix = 'Save what it finds with "ansible-inventory -i FILE --list --yaml", and give that to -i.';
    throw inputError(`tsplay does not run inventory plugins such as ${plugin.value.text}`, plugin.keyAt, fix);
  }
  for (const [name, { keyAt, value }] of document.entries) readGroup(name, keyAt, value, undefined, reading);
}

function readGroup(name: string, at: Position, node: Node, parent: string | undefined, reading: Reading): void {
  const { table, loader, dialect } = reading;
  const { problems } = loader;
  table.group(name);
  if (parent !== undefined) problems.attempt(() => table.link(parent, name, at));
  if (node.kind === 'scalar' && node.value === null) return;
  if (node.kind !== 'map') {
    problems.error(
      `the group "${name}" must be a mapping`,
      node.at,
      'A group holds "hosts:", "vars:" and "children:".',
    );
    return;
  }
  for (const [key, { keyAt, value }] of node.entries) {
    problems.attempt(() => {
      if (key === 'vars') table.groupVars(name, loader.layer(`vars of group ${name}`, value, dialect));
      else if (key === 'children') {
        for (const [child, entry] of members(value, key)) readGroup(child, entry.keyAt, entry.value, name, reading);
      } else if (key === 'hosts') {
        for (const [host, entry] of members(value, key)) {
          const vars = loader.layer('host vars', entry.value, dialect);
          problems.attempt(() => declareHosts(table, host, name, entry.keyAt, vars));
        }
      } else {
        const fix =
          didYouMean(key, KEYS) ?? 'Put a host under "hosts:", a variable under "vars:" and a group under "children:".';
        problems.error(`the group "${name}" has no key "${key}"`, keyAt, fix);
      }
    });
  }
}

function members(node: Node, key: string): Iterable<[string, Entry]> {
  if (node.kind === 'map') return node.entries;
  if (node.kind === 'scalar' && node.value === null) return [];
  if (node.kind === 'scalar' && !/\s/.test(node.text)) {
    return [[node.text, { keyAt: node.at, value: { ...node, value: null, text: '', tag: undefined } }]];
  }
  throw inputError(
    `"${key}" must be a mapping`,
    node.at,
    'Write each name on its own line with a colon after it, and no dash.',
  );
}
