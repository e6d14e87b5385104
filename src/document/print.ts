import { isAbsolute, relative } from 'node:path';
import type { Diagnostic, Position } from './diagnostic.js';
import { sourceLine } from './read.js';

const WIDTH = 160;
const COLORS = { error: '1;31', warning: '1;33', note: '36' } as const;

/** A quoted line may declare a password that nothing has read yet, so no mask knows it. */
const SECRET_ON_LINE =
  /((?:passw(?:or)?d|_pass|passphrase|secret|token|private_?key|pkData)["']?\s*[:=]\s*)("[^"]*"|'[^']*'|\S+)/gi;

/** A diagnostic as a compiler prints it: place, cause, the line with the spot underlined, and the fix. */
export function formatDiagnostic(diagnostic: Diagnostic, { color = false }: { color?: boolean } = {}): string {
  const { severity, message, at, fix, related = [] } = diagnostic;
  const section = (kind: keyof typeof COLORS, text: string, place?: Position): string[] => {
    const paint = (words: string): string => (color ? `\x1b[${COLORS[kind]}m${words}\x1b[0m` : words);
    if (!place) return [`${paint(`${kind}:`)} ${text}`];
    const heading = `${shortPath(place.file)}:${place.line}:${place.column}: ${paint(`${kind}:`)} ${text}`;
    return diagnostic.hidesLine ? [heading] : [heading, ...excerpt(place, paint)];
  };
  return [
    ...section(severity, message, at),
    ...(fix ? fix.split('\n').map((line) => `  ${line}`) : []),
    ...related.flatMap((note) => section('note', note.message, note.at)),
  ].join('\n');
}

/** A path relative to the working folder, if it is inside it. */
export function shortPath(file: string): string {
  if (!isAbsolute(file)) return file;
  const short = relative(process.cwd(), file);
  return short === '' || short.startsWith('..') ? file : short;
}

function excerpt(at: Position, paint: (text: string) => string): string[] {
  const line = sourceLine(at);
  if (!line?.trim()) return [];
  const start = at.column > WIDTH ? at.column - WIDTH / 2 : 0;
  const shown = line
    .replace(SECRET_ON_LINE, (all, key: string, value: string) =>
      value.includes('{{') ? all : key + '*'.repeat(value.length),
    )
    .slice(start, start + WIDTH)
    .replace(/\p{Cc}/gu, ' ');
  const column = Math.max(0, at.column - 1 - start);
  const marks = '^'.repeat(Math.max(1, Math.min(at.length ?? 1, shown.length - column)));
  const number = String(at.line);
  return [`  ${number} | ${shown}`, `  ${' '.repeat(number.length)} | ${' '.repeat(column)}${paint(marks)}`];
}
