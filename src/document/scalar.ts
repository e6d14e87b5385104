import type { ScalarNode } from './node.js';
import { Float } from './value.js';

type Scalar = ScalarNode['value'];

// Ansible leaves out YAML 1.1's one-letter booleans, so `y` and `n` are text.
const WORDS = new Map<string, Scalar>([
  ...spellings(null, '', '~', 'null'),
  ...spellings(true, 'yes', 'true', 'on'),
  ...spellings(false, 'no', 'false', 'off'),
]);

function spellings(value: Scalar, ...words: string[]): [string, Scalar][] {
  return words
    .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    .map((word) => [word, value]);
}

/** What unquoted text means in YAML 1.1. A date stays text. */
export function plainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  const sign = text.startsWith('-') ? -1 : 1;
  const body = text.replace(/^[-+]/, '');
  const digits = body.replaceAll('_', '');
  if (/^(?:0|[1-9][\d_]*|0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*)$/.test(body)) {
    return integer(sign * Number(digits), text);
  }
  if (/^0[0-7_]+$/.test(body)) return integer(sign * Number.parseInt(digits, 8), text);
  if (/^[1-9][\d_]*(?::[0-5]?\d)+$/.test(body)) return integer(sign * base60(digits), text);
  if (/^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/.test(text)) return float(sign * Number(digits), text);
  if (/^\d[\d_]*(?::[0-5]?\d)+\.[\d_]*$/.test(body)) return float(sign * base60(digits), text);
  if (/^\.(?:inf|Inf|INF)$/.test(body)) return sign * Number.POSITIVE_INFINITY;
  return /^\.(?:nan|NaN|NAN)$/.test(text) ? Number.NaN : text;
}

function base60(digits: string): number {
  return digits.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

/** A whole number too long for a double keeps its digits. */
export function integer(value: number, text: string): number | Float {
  return Number.isSafeInteger(value) ? value || 0 : new Float(value, text);
}

/** A number with a decimal point, which keeps its spelling where JavaScript would lose it. */
export function float(value: number, text: string): number | Float {
  if (/^-?\d+\.\d+$/.test(text) && String(value) !== text) return new Float(value, text);
  return Number.isInteger(value) ? new Float(value) : value;
}
