import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findProgram } from './programs.js';

/**
 * The path of a real Ansible program such as `ansible-vault`: from TSPLAY_ANSIBLE_BIN, then the copy that
 * `npm test` installs, then PATH.
 */
export function ansibleBin(program: string): string {
  const installed = fileURLToPath(new URL('../../.cache/ansible/bin', import.meta.url));
  const preferred = [process.env.TSPLAY_ANSIBLE_BIN, installed].flatMap((folder) =>
    folder ? join(folder, program) : [],
  );
  const found = preferred.find(existsSync) ?? findProgram(program);
  if (!found) throw new Error(`${program} is not installed. Run "npm test", which installs it.`);
  return found;
}
