import { type Dict, OMIT, put, type Value } from '../document/value.js';
import { Derived, VaultText } from '../vars/deferred.js';
import { concealed } from '../vars/explain.js';
import { Deferred, type Definition, type Raw } from '../vars/layer.js';
import { mapLeaves } from '../vars/resolve.js';
import type { Resolver } from '../vars/resolver.js';
import type { Group, HostTable } from './table.js';

/** Gives each host's variables as declared: templates are not rendered, and `!vault` values not decrypted. */
export function declaredVariables(resolver: Resolver, showSecrets: boolean): (host: string) => Dict {
  const { inventory, extraVars, loader } = resolver;
  // A group's variable looks the same on all its hosts, unless it is derived from others.
  const shared = new Map<Definition, Value>();
  const valueOn = (host: string, name: string, definition: Definition): Value => {
    let derived = false;
    const plain = mapLeaves(definition.raw, (raw: Raw): Value => {
      if (raw instanceof VaultText) return { __ansible_vault: raw.source };
      if (raw instanceof Derived) {
        derived = true;
        const value = raw.resolve(resolver.scope(host));
        return value === OMIT ? null : mapLeaves(value, literal);
      }
      return raw instanceof Deferred ? raw.source : literal(raw);
    });
    const value = showSecrets ? plain : concealed(name, plain, definition, loader);
    if (!derived) shared.set(definition, value);
    return value;
  };
  return (host) => {
    const winners = new Map<string, Definition>();
    for (const { vars } of [...inventory.layers(host), ...extraVars]) {
      for (const [name, definition] of vars) winners.set(name, definition);
    }
    const dict: Dict = {};
    for (const [name, definition] of [...winners].sort(([a], [b]) => (a < b ? -1 : 1))) {
      put(dict, name, shared.get(definition) ?? valueOn(host, name, definition));
    }
    return dict;
  };
}

/** Text that only looks like a template is marked, so that whoever reads the list does not render it. */
function literal(raw: Raw): Value {
  return typeof raw === 'string' && /\{[{%#]/.test(raw) ? { __ansible_unsafe: raw } : (raw as Value);
}

/** The object that `ansible-inventory --list` prints. */
export function listInventory(table: HostTable, hosts: readonly string[], variables: (host: string) => Dict): Dict {
  const chosen = new Set(hosts);
  const hostvars: Dict = {};
  for (const host of hosts) {
    const vars = variables(host);
    if (Object.keys(vars).length > 0) put(hostvars, host, vars);
  }
  const listing: Dict = { _meta: { hostvars } };
  for (const name of [...table.groups().keys()].sort()) {
    const group = table.group(name);
    const members = directHosts(group, chosen);
    const children = [...group.children].map((child) => child.name);
    if (members.length + children.length === 0) continue;
    put(listing, name, { ...(children.length > 0 && { children }), ...(members.length > 0 && { hosts: members }) });
  }
  return listing;
}

/** The lines of the tree that `ansible-inventory --graph` prints. */
export function* graphLines(group: Group, hosts: ReadonlySet<string>, depth: number = 0): Iterable<string> {
  const indent = (level: number): string => (level === 0 ? '' : `${'  |'.repeat(level)}--`);
  yield `${indent(depth)}@${group.name}:`;
  for (const child of group.children) yield* graphLines(child, hosts, depth + 1);
  for (const host of directHosts(group, hosts)) yield indent(depth + 1) + host;
}

function directHosts(group: Group, chosen: ReadonlySet<string>): string[] {
  return group.name === 'all' ? [] : [...group.hosts].map((host) => host.name).filter((name) => chosen.has(name));
}
