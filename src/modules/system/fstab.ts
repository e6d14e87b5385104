import type { Edited } from '../files/edit.js';
import { withoutTrailingSlash } from '../files/path.js';
import { joinLines, textLines } from './steps.js';
import { fields } from './survey.js';

/** One line of fstab or /proc/mounts. */
export interface Entry {
  readonly src: string;
  readonly path: string;
  readonly fstype: string;
  readonly opts: string;
  readonly dump: string;
  readonly passno: string;
}

/** A space in a field is written as `\040`. */
function unescapeField(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
}

export function parseEntry(line: string): Entry | undefined {
  const [src, path, fstype, opts = 'defaults', dump = '0', passno = '0'] = fields(line.replace(/(^|\s)#.*/, '')).map(
    unescapeField,
  );
  return src && path && fstype ? { src, path: withoutTrailingSlash(path), fstype, opts, dump, passno } : undefined;
}

function formatEntry({ src, path, fstype, opts, dump, passno }: Entry): string {
  const escaped = (field: string): string =>
    field.replace(/[ \t\r\n\\]|^#/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return [src, path, fstype, opts, dump, passno].map(escaped).join(' ');
}

/** Adds or removes the entry for a mount point. The result's `saved` is the line that it had before. */
export function editTable(text: string | undefined, wanted: Entry, present: boolean): Edited {
  const before = textLines(text);
  // Swap areas share a mount point, so their source tells them apart.
  const shared = !wanted.path.startsWith('/') && wanted.src !== '';
  const isMine = (line: string): boolean => {
    const entry = parseEntry(line);
    return entry?.path === wanted.path && (!shared || entry.src === wanted.src);
  };
  const mine = before.filter(isMine);
  const result = { saved: mine.at(-1) };
  const line = formatEntry(wanted);
  const right = (old: string): boolean => formatEntry(parseEntry(old) ?? wanted) === line;
  if (present ? mine.length > 0 && mine.every(right) : mine.length === 0) return { text, result };
  const after = before.filter((old) => !isMine(old));
  if (present) after.splice(mine.length > 0 ? before.findIndex(isMine) : after.length, 0, line);
  return { text: joinLines(after), result };
}
