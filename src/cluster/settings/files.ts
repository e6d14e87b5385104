import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isFile } from '../../playbook/bundled.js';
import { expandHome } from '../../template/search.js';
import type { Scope } from '../../template/template.js';
import type { ReadFile } from './registries.js';

/** What a setting names is looked for beside the inventory, then beside the playbook. */
function placesOf(name: string, scope: Scope): string[] {
  return [scope.get('inventory_dir'), scope.get('playbook_dir')].map((folder) =>
    resolve(String(folder || '.'), expandHome(name)),
  );
}

export const findDeclaredFile = (name: string, scope: Scope): string | undefined => placesOf(name, scope).find(isFile);

/** A file or a folder. */
export const findDeclaredPath = (name: string, scope: Scope): string | undefined =>
  placesOf(name, scope).find(existsSync);

export function declaredFileReader(scope: Scope): ReadFile {
  return (name) => {
    const path = findDeclaredFile(name, scope);
    return path && scope.readFile(path);
  };
}
