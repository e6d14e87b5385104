import type { YAMLError } from 'yaml';
import { type Diagnostic, InputError, type Position } from './diagnostic.js';

export const QUOTE_TEMPLATE = {
  message: 'a value that starts with "{{" must be in quotes, or YAML reads it as a mapping',
  fix: 'Quote the whole value, as in: name: "{{ x }}"',
} as const;

/** Slips that people make, each recognised on one line. The first group ends where the slip is. */
const SLIPS: readonly { readonly pattern: RegExp; readonly message: string; readonly fix: string }[] = [
  { pattern: /^( *)\t/, message: 'YAML cannot be indented with tabs', fix: 'Indent with spaces.' },
  {
    pattern: /^( *(?:-|[\w.-]+:)?)[\u00A0\u2000-\u200B\u202F\u3000]/,
    message: 'this looks like a space but is another character, as web pages and word processors write',
    fix: 'Replace it with an ordinary space.',
  },
  { pattern: /^(\s*)-[\w"'{[]/, message: 'a space is missing after "-"', fix: 'A list item starts with "- ".' },
  {
    pattern: /^(\s*(?:- )*[A-Za-z_][\w.-]*):(?!\/\/)[^\s:](?!.*:(?:\s|$))/,
    message: 'a space is missing after ":"',
    fix: 'Write "key: value".',
  },
  { pattern: /^(\s*(?:- +)*(?:[\w.-]+: +)?)\{[{%]/, ...QUOTE_TEMPLATE },
];

/**
 * The parser notices a slip some lines after it, and speaks of its own grammar. This names the slips on the lines
 * that it complains about. Errors after the first are left out: they are mostly its echoes.
 */
export function explainSyntaxError(
  error: YAMLError,
  text: string,
  locate: (start: number, end?: number) => Position,
): InputError {
  const at = locate(...error.pos);
  const lines = text.split('\n');
  const last = Math.min(locate(error.pos[1]).line, at.line + 20);
  const slipsIn = (from: number, to: number): Diagnostic[] =>
    lines.slice(from - 1, to).flatMap((line, index) => slipOn(line, { file: at.file, line: from + index, column: 1 }));
  let slips = slipsIn(at.line, last);
  if (slips.length === 0) slips = slipsIn(Math.max(1, at.line - 1), at.line + 1);
  return new InputError(slips.length > 0 ? slips : [{ severity: 'error', at, ...inPlainWords(error) }]);
}

function slipOn(line: string, at: Position): Diagnostic[] {
  for (const { pattern, message, fix } of SLIPS) {
    const before = pattern.exec(line)?.[1];
    if (before !== undefined) return [{ severity: 'error', message, fix, at: { ...at, column: before.length + 1 } }];
  }
  return [];
}

function inPlainWords({ code, message }: YAMLError): { message: string; fix?: string } {
  const align = 'Check that this line is indented like its neighbours.';
  switch (code) {
    case 'BLOCK_AS_IMPLICIT_KEY':
      return {
        message: 'broken YAML: a second ": " follows this value',
        fix: 'Put the value in quotes if the ": " is part of it. Otherwise check the indentation of the next line.',
      };
    case 'MULTILINE_IMPLICIT_KEY':
      return { message: 'broken YAML: this line is not "key: value"', fix: `Is a ":" missing? ${align}` };
    case 'BAD_INDENT':
      return { message: `broken YAML: ${lowerFirst(message)}`, fix: align };
    case 'BAD_DQ_ESCAPE':
      return {
        message: 'broken YAML: this backslash starts no escape',
        fix: 'Double the backslash, or use single quotes.',
      };
    default:
      // The parser ends some messages with the text that it met, which may be a secret.
      return { message: `broken YAML: ${lowerFirst(message.replace(/: .*$/s, ''))}` };
  }
}

function lowerFirst(text: string): string {
  return text.charAt(0).toLowerCase() + text.slice(1);
}
