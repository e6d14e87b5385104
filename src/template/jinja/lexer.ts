import type { Source } from '../source.js';

export interface Token {
  readonly kind: 'text' | 'output' | 'block' | 'end' | 'name' | 'string' | 'integer' | 'float' | 'operator' | 'eof';
  /** A string's value without its quotes; otherwise the text as written. */
  readonly text: string;
  readonly offset: number;
}

/** The settings of Ansible's template module. */
export interface JinjaOptions {
  readonly trimBlocks?: boolean;
  readonly lstripBlocks?: boolean;
  readonly variableStart?: string;
  readonly variableEnd?: string;
  readonly blockStart?: string;
  readonly blockEnd?: string;
  readonly commentStart?: string;
  readonly commentEnd?: string;
  readonly newlineSequence?: string;
}

const WORD =
  /([\p{L}_][\p{L}\p{N}_]*)|((?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?[eE][+-]?\d+|\.\d+(?:_\d+)*))|(0[xX][\da-fA-F_]+|0[oO][0-7_]+|0[bB][01_]+|\d+(?:_\d+)*)|('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")|\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/suy;
const SPACE = /\s*/y;
const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  r: '\r',
  t: '\t',
  a: '\x07',
  b: '\b',
  f: '\f',
  v: '\v',
  '\n': '',
};

export function decodeEscapes(text: string): string {
  return text.replace(
    /\\(?:([\\'"])|([nrtabfv\n])|([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}))/g,
    (_, same?: string, letter?: string, octal?: string, hex?: string) => {
      if (letter) return ESCAPES[letter] ?? '';
      return same ?? String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex?.slice(1) ?? '', 16));
    },
  );
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

function skipSpace(text: string, offset: number): number {
  SPACE.lastIndex = offset;
  SPACE.test(text);
  return SPACE.lastIndex;
}

/** Reads an expression's tokens up to `closer`, or up to `limit` without one. Returns where it stopped. */
function readWords(
  source: Source,
  tokens: Token[],
  from: number,
  limit: number,
  raw: boolean,
  closer?: string,
): number {
  const { text } = source;
  let depth = 0;
  for (let offset = skipSpace(text, from); offset < limit; offset = skipSpace(text, offset)) {
    const sign = text[offset] === '-' || text[offset] === '+' ? 1 : 0;
    if (closer && depth <= 0 && text.startsWith(closer, offset + sign)) return offset;
    WORD.lastIndex = offset;
    const match = WORD.exec(text);
    if (!match) {
      const char = text[offset] ?? '';
      throw source.error(`'"`.includes(char) ? 'a string is not closed' : `unexpected "${char}"`, offset);
    }
    const [word, name, decimal, integer, string] = match;
    if (string)
      tokens.push({ kind: 'string', text: raw ? word.slice(1, -1) : decodeEscapes(word.slice(1, -1)), offset });
    else
      tokens.push({ kind: name ? 'name' : decimal ? 'float' : integer ? 'integer' : 'operator', text: word, offset });
    if ('([{'.includes(word)) depth++;
    else if (')]}'.includes(word)) depth--;
    offset += word.length;
  }
  if (!closer) return limit;
  throw source.error(depth > 0 ? 'a bracket is not closed' : `"${closer}" is missing`, from - 1);
}

/** The tokens of a bare expression that lies between two offsets. */
export function lexExpression(source: Source, from: number, limit: number): Token[] {
  const tokens: Token[] = [];
  readWords(source, tokens, from, limit, false);
  tokens.push({ kind: 'eof', text: '', offset: Math.max(from, limit - 1) });
  return tokens;
}

/** The tokens of a template, with whitespace control applied and one final newline dropped, as Jinja does. */
export function lexTemplate(source: Source, from: number, options: JinjaOptions): Token[] {
  const { variableStart = '{{', variableEnd = '}}', blockStart = '{%', blockEnd = '%}' } = options;
  const { commentStart = '{#', commentEnd = '#}', trimBlocks = true, lstripBlocks = false } = options;
  const { text } = source;
  const limit = text.length - (/\r?\n$/.exec(text.slice(-2))?.[0].length ?? 0);
  const openers = [variableStart, blockStart, commentStart].sort((a, b) => b.length - a.length);
  const opening = new RegExp(`(${openers.map(escapeRegex).join('|')})([-+]?)`, 'g');
  const tokens: Token[] = [];
  let offset = from;

  function textUntil(end: number, sign: string | undefined, isBlock: boolean): void {
    let piece = text.slice(offset, end);
    if (sign === '-') piece = piece.trimEnd();
    else if (sign !== '+' && isBlock && lstripBlocks) {
      const lineStart = piece.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || offset === from || text[offset - 1] === '\n';
      if (startsLine && piece.slice(lineStart).trim() === '') piece = piece.slice(0, lineStart);
    }
    if (piece) tokens.push({ kind: 'text', text: piece.replace(/\r\n?|\n/g, options.newlineSequence ?? '\n'), offset });
  }

  function closeAt(end: number, sign: string | undefined, isBlock: boolean): void {
    offset = sign === '-' ? skipSpace(text, end) : end;
    if (sign === '-' || sign === '+' || !isBlock || !trimBlocks) return;
    offset += /^\r?\n/.exec(text.slice(end, end + 2))?.[0].length ?? 0;
  }

  function readRaw(start: number, inside: number): boolean {
    const open = new RegExp(`\\s*raw\\s*(-?)${escapeRegex(blockEnd)}`, 'y');
    open.lastIndex = inside;
    const opened = open.exec(text);
    if (!opened) return false;
    closeAt(open.lastIndex, opened[1], false);
    const close = new RegExp(`${escapeRegex(blockStart)}([-+]?)\\s*endraw\\s*([-+]?)${escapeRegex(blockEnd)}`, 'g');
    close.lastIndex = offset;
    const closed = close.exec(text);
    if (!closed) throw source.error('"raw" has no "endraw"', start);
    textUntil(closed.index, closed[1], true);
    closeAt(close.lastIndex, closed[2], true);
    return true;
  }

  for (;;) {
    opening.lastIndex = offset;
    const match = opening.exec(text);
    if (!match) break;
    const isBlock = match[1] !== variableStart;
    const inside = opening.lastIndex;
    textUntil(match.index, match[2], isBlock);
    if (match[1] === commentStart) {
      const end = text.indexOf(commentEnd, inside);
      if (end < 0) {
        throw source.error(
          `"${commentEnd}" is missing`,
          match.index,
          'Put literal text between {% raw %} and {% endraw %}.',
        );
      }
      closeAt(end + commentEnd.length, end > inside ? text[end - 1] : '', true);
    } else if (!isBlock || !readRaw(match.index, inside)) {
      const closer = isBlock ? blockEnd : variableEnd;
      tokens.push({ kind: isBlock ? 'block' : 'output', text: match[0], offset: match.index });
      // In YAML, Ansible leaves the backslashes of strings in {{ }} alone: YAML has already had its turn at them.
      const stop = readWords(source, tokens, inside, limit, !isBlock && !source.isFile, closer);
      const end = text.indexOf(closer, stop) + closer.length;
      tokens.push({ kind: 'end', text: closer, offset: stop });
      source.tags.push([match.index, end]);
      closeAt(end, text[stop], isBlock);
    }
  }
  textUntil(limit, '+', false);
  tokens.push({ kind: 'eof', text: '', offset: Math.max(0, limit - 1) });
  return tokens;
}
