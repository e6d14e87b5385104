import { type Dict, OMIT, own, type Value } from '../document/value.js';
import { toText } from '../template/text.js';
import { Derived } from '../vars/deferred.js';
import type { Definition, Layer, Surroundings } from '../vars/layer.js';
import { resolveRaw } from '../vars/resolve.js';
import type { Play, Role, Settings } from './model.js';

const BUILT_IN = { file: '(built in)', line: 1, column: 1 };

const address = new Derived(
  '{{ inventory_hostname }}',
  BUILT_IN,
  (scope) => scope.get('ansible_ssh_host') ?? scope.get('inventory_hostname') ?? null,
);

/** What Ansible's connection tells a task where the inventory says nothing. */
const CONNECTION_DEFAULTS: Layer = { origin: 'the connection', vars: new Map([['ansible_host', { raw: address }]]) };

/** `ansible_delegated_vars`: the variables of a task's delegate, under its name. */
function delegation({ raw, at = BUILT_IN }: Definition): Layer {
  const variables = new Derived('the variables of the delegate', at, (scope) => {
    const delegate = resolveRaw(raw, scope);
    if (delegate === OMIT || delegate === null) return {};
    const name = toText(delegate);
    return { [name]: own(scope.get('hostvars') as Dict, name) ?? { inventory_hostname: name, ansible_host: name } };
  });
  return { origin: 'delegate_to', vars: new Map([['ansible_delegated_vars', { raw: variables }]]) };
}

/** The variable layers around a step, in Ansible's order. */
export function surroundingsOf(
  settings: Settings,
  playVars: readonly Layer[],
  publicRoles: readonly Role[],
): Surroundings {
  const delegate = settings.options.delegate_to;
  return {
    defaults: lastOfEach([
      ...(settings.dialect === 'jinja' ? [CONNECTION_DEFAULTS, ...(delegate ? [delegation(delegate)] : [])] : []),
      ...publicRoles.flatMap((role) => role.defaults),
      ...settings.defaults,
    ]),
    vars: lastOfEach([
      ...playVars,
      ...publicRoles.flatMap((role) => role.vars),
      ...settings.roleVars,
      ...settings.vars,
    ]),
    params: settings.params,
    locals: (name) => roleVariable(name, settings, publicRoles),
    searchPath: settings.searchPath,
    asAnsible: settings.dialect === 'jinja',
  };
}

/** What every task of a play sees, as far as it is known without a host. */
export function playSurroundings(play: Play): Surroundings {
  const files = play.varsFiles.flatMap((entry) => ('layers' in entry ? entry.layers : []));
  return surroundingsOf(play.settings, [...play.vars, ...files], play.publicRoles);
}

export function fullRoleName({ collection, name }: Role): string {
  return collection === undefined ? name : `${collection}.${name}`;
}

function lastOfEach(layers: Layer[]): Layer[] {
  return [...new Set(layers.reverse())].reverse();
}

function roleVariable(
  name: string,
  { roles, searchPath, dialect }: Settings,
  publicRoles: readonly Role[],
): Value | undefined {
  switch (name) {
    case 'role_name':
      return roles.at(-1)?.name;
    case 'ansible_role_name':
      return roles.slice(-1).map(fullRoleName)[0];
    case 'ansible_collection_name':
      return roles.at(-1)?.collection;
    case 'role_path':
      return roles.at(-1)?.path;
    case 'role_names':
    case 'ansible_play_role_names':
      return publicRoles.map((role) => role.name);
    case 'ansible_role_names':
      return dialect === 'jinja'
        ? [...new Set(publicRoles.flatMap((role) => [role.name, ...(role.dependencies ?? [])]))]
        : publicRoles.map((role) => role.name);
    case 'ansible_dependent_role_names':
      return [...new Set(publicRoles.flatMap((role) => role.dependencies ?? []))];
    case 'ansible_parent_role_names':
      return roles.length > 1
        ? roles
            .slice(0, -1)
            .map((role) => role.name)
            .reverse()
        : undefined;
    case 'ansible_parent_role_paths':
      return roles.length > 1
        ? roles
            .slice(0, -1)
            .map((role) => role.path)
            .reverse()
        : undefined;
    case 'ansible_search_path':
      return [...searchPath];
    case 'playbook_dir':
      return searchPath.at(-1);
    default:
      return undefined;
  }
}
