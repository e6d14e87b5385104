import { statSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { resolve } from 'node:path';
import { own, type Value } from '../document/value.js';
import { refuseLookAhead } from './builtin.js';
import type { Scope } from './template.js';
import { localTime } from './time.js';

function owner(path: string): Value {
  const { uid } = statSync(path);
  return uid === process.getuid?.() ? userInfo().username : uid;
}

const FILE_VARIABLES: Readonly<Record<string, (path: string, scope: Scope) => Value>> = {
  ansible_managed: (_, scope) => scope.get('ansible_managed') ?? 'Ansible managed',
  template_path: (path, scope) => scope.get('template_path') ?? path,
  template_fullpath: (path) => resolve(path),
  template_host: () => hostname(),
  template_uid: owner,
  template_mtime: (path) => localTime(statSync(path).mtimeMs).text(),
  template_run_date: (_, scope) => {
    refuseLookAhead(scope, 'template_run_date');
    return localTime(Date.now()).text();
  },
};

/** The names that only a template file sees. */
export const FILE_VARIABLE_NAMES: readonly string[] = Object.keys(FILE_VARIABLES);

/** The same scope, with `get` answered by another function. `added` has the names that it answers itself, if known. */
export function overlay(scope: Scope, get: Scope['get'], added?: object): Scope {
  const { searchPath, searchFolder, speculative, plugins, asAnsible } = scope;
  const [warn, matchHosts] = [scope.warn?.bind(scope), scope.matchHosts?.bind(scope)];
  return {
    get,
    member: added && ((name, key) => (Object.hasOwn(added, name) ? undefined : scope.member?.(name, key))),
    names: () => scope.names(),
    readTemplate: (path, dialect, options) => scope.readTemplate(path, dialect, options),
    isVaultText: (text) => scope.isVaultText?.(text) ?? false,
    readFile: (path) => scope.readFile(path),
    warn,
    matchHosts,
    searchPath,
    searchFolder,
    speculative,
    plugins,
    asAnsible,
  };
}

/** Adds what a template file knows about itself.  */
export function withFileVariables(scope: Scope, path: string): Scope {
  const get: Scope['get'] = (name) => {
    const known = own(FILE_VARIABLES, name);
    return known ? known(path, scope) : scope.get(name);
  };
  return overlay(scope, get, FILE_VARIABLES);
}
