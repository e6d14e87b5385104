import type { YAMLError } from 'yaml';
import { type Diagnostic, InputError, type Position } from './diagnostic.js';

export const QUOTE_TEMPLATE = {
  message: 'a value that starts with "{{" must be in quotes, or YAML reads it as a mapping',
  fix: 'Quote the whole value, as in: name: "{{ x }}"',
} as const;

export const FALSE_SPACE = {
  pattern: /^( *(?:-|[\w.-]+:)?)[\u00A0\u2000-\u200B\u202F\u3000]/,
  edge: /^[\u00A0\u2000-\u200B\u202F\u3000]|[\u00A0\u2000-\u200B\u202F\u3000]$/,
  message: 'there is a character here that only looks like a space, as web pages and word processors write',
  fix: 'Replace it with an ordinary space.',
} as const;

/** Slips that people make, each recognised on one line. The first group ends where the slip is. */
const SLIPS: readonly { readonly pattern: RegExp; readonly message: string; readonly fix: string }[] = [
  { pattern: /^( *)\t/, message: 'YAML cannot be indented with tabs', fix: 'Indent with spaces.' },
  FALSE_SPACE,
  { pattern: /^( *)```/, message: 'this is a Markdown code fence, not YAML', fix: 'Remove the line.' },
  { pattern: /^(\s*)-[\w"'{[]/, message: 'a space is missing after "-"', fix: 'A list item starts with "- ".' },
  {
    pattern: /^(\s*(?:- )*[A-Za-z_][\w.-]*):(?!\/\/)[^\s:](?!.*:(?:\s|$))/,
    message: 'a space is missing after ":"',
    fix: 'Write "key: value".',
  },
  { pattern: /^(\s*(?:- +)*(?:[\w.-]+: +)?)\{[{%]/, ...QUOTE_TEMPLATE },
];

/** How many lines after a slip the parser may take to notice it. */
const REACH = 8;

/**
 * The parser notices a slip some lines after it, and speaks of its own grammar. If there is one near, this names it,
 * with every other in the file. The parser's later errors are left out: they are mostly echoes of the first.
 */
export function explainSyntaxError(
  error: YAMLError,
  text: string,
  locate: (start: number, end?: number) => Position,
): InputError {
  const at = locate(...error.pos);
  const last = locate(error.pos[1]).line;
  const slips = [...structuralLines(text)].flatMap(([index, line]) =>
    slipOn(line, { file: at.file, line: index + 1, column: 1 }),
  );
  const isNear = slips.some(({ at: { line } = at }) => line >= at.line - REACH && line <= last + 1);
  return new InputError(isNear ? slips.slice(0, 20) : [{ severity: 'error', at, ...inPlainWords(error) }]);
}

/** The lines that are not the rest of a value begun further up. In those, anything may be written. */
function* structuralLines(text: string): Iterable<[number, string]> {
  let valueDepth = Number.POSITIVE_INFINITY;
  for (const [index, line] of text.split('\n').entries()) {
    if (/^\s*(?:#|$)/.test(line) || line.search(/[^ ]/) > valueDepth) continue;
    const keyed = /^( *(?:- +)*)[^\s#:-][^#:]*: +[^\s#&]/.exec(line) ?? /^( *)- +[|>]/.exec(line);
    valueDepth = keyed?.[1]?.length ?? Number.POSITIVE_INFINITY;
    yield [index, line];
  }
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
