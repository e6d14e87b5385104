import { Float, put } from '../../document/value.js';
import { type Data, float, floatText, type Mapping, Special } from '../data.js';
import { Fault } from '../source.js';
import { repr } from '../text.js';
import { DateTime } from '../time.js';

export interface JsonStyle {
  readonly indent?: string;
  readonly sortKeys: boolean;
  readonly ensureAscii: boolean;
  readonly separators?: readonly string[];
}

export function entriesOf(value: Mapping, sorted: boolean): [string, Data][] {
  const entries = Object.entries(value);
  return sorted ? entries.sort(([a], [b]) => (a < b ? -1 : 1)) : entries;
}

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** JSON as Python writes it: spaces after separators, and floats that stay floats. */
export function toJson(value: Data, style: JsonStyle, margin = '\n'): string {
  if (typeof value === 'string') {
    return style.ensureAscii ? JSON.stringify(value).replace(/[\x80-\uffff]/g, unicodeEscape) : JSON.stringify(value);
  }
  if (value instanceof Float) return floatText(value.value);
  if (typeof value === 'number' && Number.isFinite(value)) return repr(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Special)
    return JSON.stringify(value instanceof DateTime ? value.text().replace(' ', 'T') : value.text());
  const { indent, separators: [comma = indent === undefined ? ', ' : ',', colon = ': '] = [] } = style;
  const inner = margin + (indent ?? '');
  const parts = Array.isArray(value)
    ? value.map((item) => toJson(item, style, inner))
    : entriesOf(value, style.sortKeys).map(([key, item]) => toJson(key, style) + colon + toJson(item, style, inner));
  const body =
    indent === undefined || parts.length === 0 ? parts.join(comma) : inner + parts.join(comma + inner) + margin;
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

const STRING_OR_FLOAT = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d+(?:\.\d+)?[eE][-+]?\d+|-?\d+\.\d+)/g;

/** Parses JSON, keeping `2.0` a float. */
export function fromJson(text: string): Data {
  let value: Data;
  try {
    value = JSON.parse(text) as Data;
  } catch (error) {
    // The parser's own message quotes the text, which may be a secret.
    const place = /position (\d+)/.exec((error as Error).message)?.[1];
    throw new Fault(
      text.trim() === ''
        ? 'the text is empty, which is not JSON'
        : `the text is not JSON${place ? ` (at character ${place})` : ''}`,
    );
  }
  if (!/\d(?:\.0+|[eE][-+]?\d+)\s*(?:[,\]}]|$)/.test(text)) return value;
  // Parsed again with each float as `true`: where that differs from a number, the number was written as a float.
  return markFloats(
    value,
    JSON.parse(text.replace(STRING_OR_FLOAT, (whole, decimal?: string) => (decimal ? 'true' : whole))) as Data,
  );
}

function markFloats(value: Data, marks: Data | undefined): Data {
  if (typeof value === 'number') return marks === true ? float(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  for (const [key, item] of Object.entries(value))
    put(value as Mapping, key, markFloats(item, (marks as Mapping)[key]));
  return value;
}
