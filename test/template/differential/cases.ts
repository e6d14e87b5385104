import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const folder = fileURLToPath(new URL('.', import.meta.url));
export const recordFile = join(folder, 'recorded.json');

/** Each case's result as JSON text, or null where Ansible fails. */
export interface Recorded {
  version: 1;
  ansible: string;
  values: Record<string, string | null>;
  conditions: Record<string, string | null>;
  files: Record<string, string | null>;
}

function read(name: string): string {
  return readFileSync(join(folder, name), 'utf8');
}

function lines(name: string): string[] {
  return read(name)
    .split('\n')
    .filter((line) => line && !line.startsWith('# '));
}

export const values = lines('expressions.txt').map((line) => (/\{[{%#]/.test(line) ? line : `{{ ${line} }}`));
export const conditions = lines('conditions.txt');
export const files = read('templates.txt')
  .split(/^=== /m)
  .slice(1)
  .map((part) => {
    const end = part.indexOf('\n');
    return { name: part.slice(0, end), text: part.slice(end + 1) };
  });
