import { resolve } from 'node:path';
import { isFile } from '../../playbook/bundled.js';
import { expandHome } from '../../template/search.js';
import type { Scope } from '../../template/template.js';
import type { ReadFile } from './registries.js';

/** A file that a setting names is looked for beside the inventory, then beside the playbook. */
export function findDeclaredFile(name: string, scope: Scope): string | undefined {
  return [scope.get('inventory_dir'), scope.get('playbook_dir')]
    .map((folder) => resolve(String(folder || '.'), expandHome(name)))
    .find(isFile);
}

export function declaredFileReader(scope: Scope): ReadFile {
  return (name) => {
    const path = findDeclaredFile(name, scope);
    return path && scope.readFile(path);
  };
}
