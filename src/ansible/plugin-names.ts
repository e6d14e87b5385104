import { join } from 'node:path';
import { readBytes } from '../document/read.js';
import { listFolder } from '../vars/loader.js';
import { exists } from './installation.js';

/** The names that the plugins in a folder may give: each quoted word before a colon. Only Python can say which do. */
export function namesMentionedIn(folder: string): string[] {
  if (!exists(folder, 'folder')) return [];
  return listFolder(folder)
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith('.py') && exists(file, 'file'))
    .flatMap((file) => [...String(readBytes(file)).matchAll(/["'](\w+)["']\s*:/g)].map(([, name = '']) => name));
}
