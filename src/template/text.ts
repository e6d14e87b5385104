import { Float, type Value } from '../document/value.js';
import { type Data, expected, floatText, isMapping, isTuple, plain, Special } from './data.js';

/** A value as Ansible prints it inside text: `True`, `['a', 1]`, and nothing for null. */
export function toText(value: Value): string {
  return jinjaText(value);
}

export function jinjaText(value: Data): string {
  if (typeof value === 'string') return value;
  return value === null ? '' : str(Array.isArray(value) || isMapping(value) ? plain(value) : value);
}

/** A value as Handlebars prints it inside text: `true`, and JSON for lists and mappings. */
export function handlebarsText(value: Data): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return String(value);
  return Array.isArray(value) || isMapping(value) ? JSON.stringify(plain(value)) : jinjaText(value);
}

/** Python's `str()`. */
export function str(value: Data): string {
  return typeof value === 'string' ? value : repr(value);
}

/** Python's `repr()`. */
export function repr(value: Data): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'number') return Number.isInteger(value) ? integerText(value) : floatText(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (value instanceof Float) return value.text;
  if (value instanceof Special) return value.text();
  if (Array.isArray(value)) {
    const items = value.map(repr).join(', ');
    return isTuple(value) ? `(${items}${value.length === 1 ? ',' : ''})` : `[${items}]`;
  }
  const entries = Object.entries(value).map(([key, item]) => `${quoted(key)}: ${repr(item)}`);
  return `{${entries.join(', ')}}`;
}

function integerText(value: number): string {
  return Number.isSafeInteger(value) ? String(value) : BigInt(value).toString();
}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/[\\'\p{C}\p{Z}]/gu, (char) => {
    if (char === ' ') return char;
    if (char === "'") return quote === char ? "\\'" : char;
    const code = (char.codePointAt(0) ?? 0).toString(16);
    const [letter, width] = code.length <= 2 ? ['x', 2] : code.length <= 4 ? ['u', 4] : ['U', 8];
    return ESCAPES[char] ?? `\\${letter}${code.padStart(width, '0')}`;
  });
  return quote + body + quote;
}

/** A value as a mapping's key. Keys are always text, so `1` and `"1"` are the same key. */
export function keyText(key: Data): string {
  if (typeof key === 'string') return key;
  if (typeof key === 'boolean' || key === null) return String(key);
  if (isMapping(key) || (Array.isArray(key) && !isTuple(key))) throw expected('text or a number as a key', key);
  return str(key);
}
