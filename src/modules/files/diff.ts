import { isUtf8 } from 'node:buffer';
import type { Diff } from '../module.js';
import { type Content, SMALL_FILE } from './content.js';
import type { Found } from './inspect.js';

/** The old and new text of a file, or a line on each where the text cannot or must not be shown. */
export function contentDiff(found: Pick<Found, 'path' | 'stat' | 'bytes'>, content: Content | undefined): Diff {
  const { path, stat } = found;
  const before = found.bytes ?? (stat?.kind === 'file' ? undefined : Buffer.alloc(0));
  const after = content ? content.from : Buffer.alloc(0);
  const hidden = (why: string): Diff => ({
    path,
    before: stat ? `(old content of ${stat.size} bytes)\n` : '',
    after: content ? `(new content of ${content.size} bytes, not shown: ${why})\n` : '',
  });
  if (content?.secret) return hidden('it is secret');
  if (!before || !Buffer.isBuffer(after) || Math.max(stat?.size ?? 0, content?.size ?? 0) > SMALL_FILE) {
    return hidden('the file is too large');
  }
  if (before.includes(0) || after.includes(0)) return hidden('the file is binary');
  const encoding = isUtf8(before) && isUtf8(after) ? 'utf8' : 'latin1';
  return { path, before: before.toString(encoding), after: after.toString(encoding) };
}

export function stateDiff(path: string, before: string, after: string): Diff {
  return { path, before: `state: ${before}\n`, after: `state: ${after}\n` };
}
