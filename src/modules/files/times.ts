import { type Script, sh } from '../../transport/script.js';
import { type Context, succeeded, TaskFailure } from '../module.js';

/** A wanted access or modification time. `seconds` is left out for "now", which no file has yet. */
export interface Time {
  readonly seconds?: number;
  /** Arguments for `touch`. */
  readonly options: Script;
}

const FIELDS: Record<string, string> = {
  Y: '\\d{4}',
  m: '\\d\\d?',
  d: '\\d\\d?',
  H: '\\d\\d?',
  M: '\\d\\d?',
  S: '\\d\\d?',
};

/** Reads `now`, `preserve` (undefined) or a date in the host's time zone. */
export async function wantedTime(
  context: Context,
  flag: '-a' | '-m',
  time: string,
  format: string,
): Promise<Time | undefined> {
  if (time === 'preserve') return undefined;
  if (time === 'now') return { options: sh`${flag}` };
  const pattern = format.replace(/%(.)|[^\w\s]/g, (text, letter?: string) => {
    if (letter === undefined) return `\\${text}`;
    if (!FIELDS[letter]) throw new TaskFailure(`a time format may hold %Y %m %d %H %M and %S, but not ${text}`);
    return `(?<${letter}>${FIELDS[letter]})`;
  });
  const parts = new RegExp(`^${pattern}$`).exec(time)?.groups;
  if (!parts) throw new TaskFailure(`the time "${time}" does not match the format ${format}`);
  const [m, d, H, M, S] = [parts.m ?? '1', parts.d ?? '1', parts.H ?? '0', parts.M ?? '0', parts.S ?? '0'].map((part) =>
    part.padStart(2, '0'),
  );
  const year = parts.Y ?? '1900';
  const output = await context.probe(sh`date -d ${`${year}-${m}-${d} ${H}:${M}:${S}`} +%s`);
  const seconds = Number(succeeded(output, `read the time "${time}"`).stdout.toString());
  return { seconds, options: sh`${flag} -t ${`${year}${m}${d}${H}${M}.${S}`}` };
}
