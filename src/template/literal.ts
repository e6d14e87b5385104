import { float, integer } from '../document/scalar.js';
import { type Dict, put, type Value } from '../document/value.js';

const TOKEN =
  /\s*(?:([[\](){},:])|[ubUB]?([rR]?)(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')|(set\(\)|[-+]?[\w.]+(?:(?<=[eE])[-+]\d+)?)|(?:#.*)?$)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' };
const WORDS = new Map<string, Value>([
  ['True', true],
  ['False', false],
  ['None', null],
]);
const WORDS_WITH_JSON = new Map<string, Value>([...WORDS, ['true', true], ['false', false], ['null', null]]);
const MAX_DEPTH = 100;

type Token = { readonly mark: string } | { readonly value: Value };

/** The Python literal that the text spells (`3`, `True`, `['a']`), or else the text. `json` admits `true` and `null`. */
export function pythonLiteral(text: string, { json = false } = {}): Value {
  const tokens = tokenize(text, json ? WORDS_WITH_JSON : WORDS)?.reverse();
  if (!tokens || tokens.length === 0) return text;
  const value = sequence(tokens, undefined, 0);
  return value === undefined ? text : value;
}

function tokenize(text: string, words: ReadonlyMap<string, Value>): Token[] | undefined {
  const tokens: Token[] = [];
  TOKEN.lastIndex = 0;
  while (TOKEN.lastIndex < text.length) {
    const match = TOKEN.exec(text);
    if (!match) return undefined;
    const [, mark, raw, double, single, word] = match;
    const quoted = double ?? single;
    if (mark) tokens.push({ mark });
    else if (quoted !== undefined) tokens.push({ value: raw ? quoted : unescaped(quoted) });
    else if (word) {
      const value = words.has(word) ? words.get(word) : (exotic(word) ?? number(word));
      if (value === undefined) return undefined;
      tokens.push({ value });
    }
  }
  return tokens;
}

function unescaped(text: string): string {
  return text.replace(
    /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|(.))/g,
    (all, byte?: string, unit?: string, letter?: string) =>
      letter ? (ESCAPES[letter] ?? all) : String.fromCharCode(Number.parseInt(byte ?? unit ?? '', 16)),
  );
}

/** Ansible keeps an ellipsis and a complex number as text. */
function exotic(word: string): Value | undefined {
  if (word === 'set()') return [];
  return /^(?:\.\.\.|\d+j)$/.test(word) ? word : undefined;
}

function number(word: string): Value | undefined {
  const sign = word.startsWith('-') ? -1 : 1;
  const digits = word.replace(/^[-+]/, '').replace(/(?<=[\da-f])_(?=[\da-f])/gi, '');
  if (/^(?:0+|[1-9]\d*|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(digits)) return integer(sign * Number(digits), word);
  const isFloat = /^(?:(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+)$/i.test(digits);
  return isFloat && Number.isFinite(Number(digits)) ? float(sign * Number(digits), word) : undefined;
}

/** Takes the next token if it is `mark`; undefined stands for the end. Tokens are held last first. */
function take(tokens: Token[], mark: string | undefined): boolean {
  const next = tokens.at(-1);
  if (next ? !('mark' in next) || next.mark !== mark : mark !== undefined) return false;
  tokens.pop();
  return true;
}

/** Values with commas between them, up to `close`. Bare or in round brackets, one without a comma is not a list. */
function sequence(tokens: Token[], close: string | undefined, depth: number): Value | undefined {
  const items: Value[] = [];
  while (!take(tokens, close)) {
    const item = single(tokens, depth);
    if (item === undefined) return undefined;
    items.push(item);
    if (take(tokens, ',')) continue;
    if (!take(tokens, close)) return undefined;
    return items.length === 1 && (close === ')' || close === undefined) ? item : items;
  }
  return items;
}

function single(tokens: Token[], depth: number): Value | undefined {
  const token = tokens.pop();
  if (!token || depth > MAX_DEPTH) return undefined;
  if ('value' in token) return token.value;
  if (token.mark === '[' || token.mark === '(') return sequence(tokens, token.mark === '[' ? ']' : ')', depth + 1);
  if (token.mark !== '{') return undefined;
  // A set is read as a list, which is what Ansible makes of it.
  const second = tokens.at(-2);
  const isSet = 'value' in (tokens.at(-1) ?? {}) && second && 'mark' in second && second.mark !== ':';
  if (isSet) {
    const items = sequence(tokens, '}', depth + 1);
    return Array.isArray(items) ? [...new Set(items)] : items;
  }
  const dict: Dict = {};
  while (!take(tokens, '}')) {
    const key = single(tokens, depth + 1);
    const value = key !== undefined && take(tokens, ':') ? single(tokens, depth + 1) : undefined;
    if (value === undefined) return undefined;
    put(dict, String(key), value);
    if (!take(tokens, ',')) return take(tokens, '}') ? dict : undefined;
  }
  return dict;
}
