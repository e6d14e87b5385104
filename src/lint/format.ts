import { formatDiagnostic, shortPath } from '../document/print.js';
import { inertInLogs, oneLine, printable } from '../document/safe-text.js';
import { place } from '../report/details.js';
import { jsonLine } from '../report/json.js';
import { counted } from '../report/words.js';
import type { Finding } from './rule.js';

export function asText(findings: readonly Finding[], color: boolean): string {
  const parts = findings.map(({ rule, message, fix, related, ...rest }) => {
    const notes = related?.map(({ message: note, at }) => ({ message: oneLine(note), at }));
    const safe = { message: `${oneLine(message)} [${rule}]`, fix: fix && printable(fix), related: notes };
    return formatDiagnostic({ ...rest, ...safe }, { color });
  });
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return inertInLogs(`${[...parts, errors > 0 ? `${counted(errors, 'finding')}.` : 'No findings.'].join('\n\n')}\n`);
}

export function asJson({ rule, severity, at, message, fix, related = [] }: Finding): string {
  const where = (position: Finding['at']): object | undefined =>
    position && { file: shortPath(position.file), line: position.line, column: position.column };
  const notes = related.map((note) => ({ ...where(note.at), message: note.message }));
  return jsonLine({ rule, ...where(at), message, severity, fix, related: notes });
}

/** A workflow command, which GitHub shows on that line of a pull request. */
export function asAnnotation({ rule, severity, at, message, fix, related = [] }: Finding): string {
  const encode = (text: string, special: RegExp): string => printable(text).replace(special, encodeURIComponent);
  const properties = { ...(at && { file: shortPath(at.file), line: at.line, col: at.column }), title: rule };
  const pairs = Object.entries(properties).map(([key, value]) => `${key}=${encode(String(value), /[%\n:,]/g)}`);
  const lines = [message, ...(fix ? [fix] : []), ...related.map((note) => `${place(note.at)}: ${note.message}`)];
  return `::${severity} ${pairs.join(',')}::${encode(lines.join('\n'), /[%\n]/g)}\n`;
}
