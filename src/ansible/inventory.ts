import { inputError, type Position } from '../document/diagnostic.js';
import { type Dict, isDict, type Value } from '../document/value.js';
import type { PluginSource } from '../inventory/reader.js';
import { installCollection } from '../playbook/collections.js';
import type { InstalledCollections } from './collections.js';
import { ansibleProgram, INSTALL_ANSIBLE, runToEnd } from './installation.js';

/** This plugin asks nobody: all that it lists is written in the user's own file, templates included. */
const SELF_CONTAINED = /^(?:ansible\.builtin\.)?generator$/;

/** What `ansible-inventory --list` makes of a file that configures an inventory plugin. */
export function listInventory(source: PluginSource, playbookFolder: string, collections: InstalledCollections): Dict {
  const { plugin, file, at } = source;
  const program = ansibleProgram('ansible-inventory');
  if (program === undefined) throw inputError(`the inventory plugin ${plugin} needs Ansible`, at, INSTALL_ANSIBLE);
  const missing = collections.missingFor(plugin);
  if (missing) throw inputError(`the collection ${missing} is not installed`, at, installCollection(missing));
  // This one has no hosts of its own: it sorts those of the sources before it into groups.
  const sorts = /(?:^|\.)constructed$/.test(plugin);
  const sources = sorts ? [...source.earlier, file] : [file];
  const { ok, stdout, stderr } = runToEnd(
    [
      program,
      '--list',
      '--export',
      `--playbook-dir=${playbookFolder}`,
      ...sources.map((each) => `--inventory=${each}`),
    ],
    {
      ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true',
      ANSIBLE_INVENTORY_ENABLED: sources.length > 1 ? 'host_list,script,auto,yaml,ini' : 'auto',
      ANSIBLE_NOCOLOR: 'true',
      // tsplay reads group_vars and host_vars itself, and has the vault passwords.
      ...(!source.usesVarsPlugins && { ANSIBLE_VARS_ENABLED: '' }),
    },
  );
  if (!ok) throw failure(plugin, stderr, at);
  try {
    // A plugin may print before the listing does.
    const listing = JSON.parse(stdout.slice(stdout.search(/^\{$/m))) as Dict;
    return SELF_CONTAINED.test(plugin) ? listing : asData(listing, sorts);
  } catch {
    throw failure(plugin, 'ansible-inventory did not print JSON', at);
  }
}

/**
 * What a cloud says is never a template, and releases before 2.19 do not mark it. If the listing `repeats` earlier
 * sources, the variables with templates are left out instead: tsplay has read those itself.
 */
function asData(listing: Dict, repeats: boolean): Dict {
  const isTemplate = (value: Value): boolean =>
    typeof value === 'string'
      ? /\{[{%#]/.test(value)
      : (Array.isArray(value) || (isDict(value) && !('__ansible_unsafe' in value))) &&
        Object.values(value).some(isTemplate);
  const marked = (value: Value): Value => {
    if (!isTemplate(value)) return value;
    if (Array.isArray(value)) return value.map(marked);
    return isDict(value) ? mapValues(value, marked) : { __ansible_unsafe: value };
  };
  const variables = (vars: Value | undefined): Dict => {
    const entries = Object.entries(isDict(vars) ? vars : {}).filter(([, value]) => !repeats || !isTemplate(value));
    return mapValues(Object.fromEntries(entries), marked);
  };
  return mapValues(listing, (group): Value => {
    if (!isDict(group)) return group;
    return isDict(group.hostvars)
      ? { hostvars: mapValues(group.hostvars, variables) }
      : { ...group, vars: variables(group.vars) };
  });
}

function mapValues(dict: Dict, change: (value: Value) => Value): Dict {
  return Object.fromEntries(Object.entries(dict).map(([key, value]) => [key, change(value)]));
}

function failure(plugin: string, stderr: string, at: Position): Error {
  // Ansible gives the cause as a warning, and goes on to quote the file, which may hold a password.
  const cause = /Failed to parse .*? plugin: (.*?)(?:\n\n|\n\[|\nOrigin|$)/s.exec(
    stderr.replace(/(?<=\S)\n(?=[a-z'/])/g, ' '),
  );
  const words = (cause?.[1] ?? stderr.trim().split('\n\n')[0] ?? '').replace(/\s+/g, ' ').trim();
  return inputError(
    `the inventory plugin ${plugin} failed: ${words}`,
    at,
    `See more with: ansible-inventory -i ${at.file} --list`,
  );
}
