import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds tsplay's package.json, playbooks and roles, wherever it was installed. */
export const packageRoot: string = findRoot(dirname(fileURLToPath(import.meta.url)));

function findRoot(folder: string): string {
  const found = existsSync(join(folder, 'package.json')) || folder === dirname(folder);
  return found ? folder : findRoot(dirname(folder));
}

export function isBundled(file: string): boolean {
  return ['playbooks', 'roles'].some((folder) => resolve(file).startsWith(join(packageRoot, folder, '/')));
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The user's own playbook of that name, or else the bundled one. */
export function findPlaybook(name: string, from: string): string | undefined {
  const bundled = isAbsolute(name)
    ? []
    : [join(packageRoot, name)].filter((path) => dirname(path) === join(packageRoot, 'playbooks'));
  return [resolve(from, name), ...bundled].find(isFile);
}
