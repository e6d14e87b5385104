import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * The path of a real Ansible program such as `ansible-vault`: from TSPLAY_ANSIBLE_BIN, then the copy that
 * `npm test` installs, then PATH.
 */
export function ansibleBin(program: string): string {
  const installed = new URL('../../.cache/ansible/bin', import.meta.url).pathname;
  const folders = [process.env.TSPLAY_ANSIBLE_BIN, installed, ...(process.env.PATH ?? '').split(delimiter)];
  const found = folders.map((folder) => folder && join(folder, program)).find((path) => path && existsSync(path));
  if (!found) throw new Error(`${program} is not installed. Run "npm test", which installs it.`);
  return found;
}
