interface Word {
  readonly text: string;
  readonly start: number;
}

export interface Pair {
  readonly key: string;
  readonly value: string;
  readonly offset: number;
}

const CLOSERS: Readonly<Record<string, string>> = { '{{': '}}', '{%': '%}', '{#': '#}' };
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', '"': '"', "'": "'" };

/**
 * Splits `src=a dest="b c"` into pairs, and keeps the words that are not pairs exactly as written. This happens
 * before any template is rendered, so a variable's value can never add an argument.
 */
export function parseKeyValues(text: string, isKey: (key: string) => boolean): { pairs: Pair[]; rest: string } {
  const pairs: Pair[] = [];
  let rest = '';
  let copied = 0;
  for (const word of words(text)) {
    const [, key, value] = /^([\w-]+)=(.*)$/s.exec(word.text) ?? [];
    if (key === undefined || value === undefined || !isKey(key)) continue;
    pairs.push({ key, value: unquote(value), offset: word.start });
    rest += text.slice(copied, word.start).replace(/[ \t]+$/, '');
    copied = word.start + word.text.length;
  }
  rest += text.slice(copied);
  return { pairs, rest: pairs.length > 0 ? rest.trim() : rest };
}

/** Words end at white space, except inside quotes and template tags. */
function* words(text: string): Generator<Word> {
  let index = 0;
  while (index < text.length) {
    const start = index;
    let quote = '';
    for (; index < text.length && (quote || !/\s/.test(text.charAt(index))); index++) {
      const char = text.charAt(index);
      const tagEnd = endOfTag(text, index);
      if (tagEnd !== undefined) index = tagEnd - 1;
      else if (char === '\\') index++;
      else if (char === quote) quote = '';
      else if (!quote && (char === '"' || char === "'")) quote = char;
    }
    if (index > start) yield { text: text.slice(start, index), start };
    index++;
  }
}

function endOfTag(text: string, index: number): number | undefined {
  const closer = text[index] === '{' ? CLOSERS[text.slice(index, index + 2)] : undefined;
  const found = closer ? text.indexOf(closer, index + 2) : -1;
  return found < 0 ? undefined : found + 2;
}

function unquote(value: string): string {
  const inner = /^(["']).*\1$/s.test(value) ? value.slice(1, -1) : value;
  return inner.replace(/\\(.)/g, (whole, char: string) => ESCAPES[char] ?? whole);
}
