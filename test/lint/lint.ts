import { join } from 'node:path';
import { sorted } from '../../src/lint/lint.js';
import { lintTarget } from '../../src/lint/targets.js';
import { workspace } from '../support/cli.js';

/** The findings for a file or folder among these files, as `rule file:line`. */
export async function findings(files: Record<string, string>, target = 'play.yaml', settings = {}) {
  const dir = workspace(files);
  const found = sorted(await lintTarget(join(dir, target), settings));
  return found.map(({ rule, at }) => `${rule} ${at?.file.replace(`${dir}/`, '')}:${at?.line}`);
}
