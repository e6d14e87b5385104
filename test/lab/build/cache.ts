import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { timed } from '../process.js';

export const cacheRoot = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tsplay', 'lab');

export const sha256 = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex');

const underWay = new Map<string, Promise<string>>();

/**
 * The folder that `build` fills, built once for each recipe. The recipe holds all that shapes the result, the
 * folders that it is made from included. A folder gets its name only when complete, so a cut-off build is never used.
 */
export function cached(name: string, recipe: unknown, build: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(cacheRoot, `${name}-${sha256(JSON.stringify(recipe)).slice(0, 12)}`);
  if (existsSync(folder)) return Promise.resolve(folder);
  const result = underWay.get(folder) ?? timed(`build ${name}`, () => fill(folder, build));
  underWay.set(folder, result);
  return result;
}

async function fill(folder: string, build: (folder: string) => Promise<void>): Promise<string> {
  mkdirSync(cacheRoot, { recursive: true });
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    await build(draft);
    // Another process may have built the same thing meanwhile.
    if (!existsSync(folder)) renameSync(draft, folder);
    return folder;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
