// What the modules read of the inventory and of other hosts.
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';

export function dictAt(value: Value | undefined, key: string): Dict {
  const found = isDict(value) ? own(value, key) : undefined;
  return isDict(found) ? found : {};
}

const namesIn = (list: Value | undefined): string[] => (Array.isArray(list) ? list.map(String) : []);

/** The hosts of the play that have not failed. */
export const playHosts = (scope: Scope): string[] => namesIn(scope.get('ansible_play_hosts'));

export const variablesOf = (scope: Scope, host: string): Dict => dictAt(scope.get('hostvars'), host);
