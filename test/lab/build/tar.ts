import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from '../process.js';
import { cacheRoot } from './cache.js';

/** Paths in an archive, each with the file to copy there or the target of a link. */
export type Entries = Record<string, string | { link: string }>;

export async function tar(entries: Entries): Promise<Buffer> {
  const stage = mkdtempSync(join(cacheRoot, 'tar-'));
  try {
    const root = join(stage, 'root');
    for (const [path, source] of Object.entries(entries)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      if (typeof source === 'string') copyFileSync(source, join(root, path));
      else symlinkSync(source.link, join(root, path));
    }
    const archive = join(stage, 'archive.tar');
    await run(['tar', '-cf', archive, '--owner=0', '--group=0', '--mode=a+rX', '-C', root, ...readdirSync(root)]);
    return readFileSync(archive);
  } finally {
    rmSync(stage, { recursive: true });
  }
}
