import {
  compare,
  type Data,
  defined,
  describe,
  equals,
  expected,
  float,
  isFloat,
  isMapping,
  isTuple,
  numeric,
  tuple,
} from './data.js';
import { percentFormat } from './format.js';
import { checkItems, checkText, repeat } from './limits.js';
import { Fault } from './source.js';
import type { Arithmetic, Comparison } from './syntax.js';
import { keyText, str } from './text.js';
import { timeArithmetic } from './time.js';

function divisor(value: number): number {
  if (value === 0) throw new Fault('division by zero');
  return value;
}

function modulo(a: number, b: number): number {
  const remainder = a % divisor(b);
  return remainder !== 0 && remainder < 0 !== b < 0 ? remainder + b : remainder;
}

/** A whole number, unless a JavaScript number would hold a different one. */
export function exactInteger(value: bigint): number {
  const held = Number(value);
  if (!Number.isFinite(held) || BigInt(held) !== value)
    throw new Fault('the whole number is too large to hold exactly (over 2^53)');
  return held;
}

function calculate(
  operator: Arithmetic,
  a: Data,
  b: Data,
  compute: (x: number, y: number) => number,
  exact?: (x: bigint, y: bigint) => bigint,
): Data {
  const x = numeric(a);
  const y = numeric(b);
  if (x === undefined || y === undefined) {
    const time = timeArithmetic(operator, a, b);
    if (time) return time;
    const fix =
      typeof a === 'string' || typeof b === 'string'
        ? 'Join text with "~", or convert it with the int filter.'
        : undefined;
    throw new Fault(`cannot apply "${operator}" to ${describe(defined(a))} and ${describe(defined(b))}`, fix);
  }
  const result = compute(x, y);
  if (operator === '/' || isFloat(a) || isFloat(b) || (operator === '**' && y < 0)) return float(result);
  if (Number.isSafeInteger(result) || !exact) return result + 0;
  if (!Number.isFinite(result)) throw new Fault('the number is too large');
  return exactInteger(exact(BigInt(x), BigInt(y)));
}

function join(a: string, b: string): string {
  checkText(a.length + b.length);
  return a + b;
}

function add(a: Data, b: Data): Data {
  if (typeof a === 'string' && typeof b === 'string') return join(a, b);
  if (!Array.isArray(a) || !Array.isArray(b))
    return calculate(
      '+',
      a,
      b,
      (x, y) => x + y,
      (x, y) => x + y,
    );
  checkItems(a.length + b.length);
  return isTuple(a) ? tuple(a.concat(b)) : a.concat(b);
}

function multiply(a: Data, b: Data): Data {
  const [repeated, times] = typeof a === 'number' || typeof a === 'boolean' ? [b, a] : [a, b];
  const count = isFloat(times) ? undefined : numeric(times);
  if (count !== undefined && typeof repeated === 'string') return repeat(repeated, count);
  if (count === undefined || !Array.isArray(repeated))
    return calculate(
      '*',
      a,
      b,
      (x, y) => x * y,
      (x, y) => x * y,
    );
  const length = repeated.length * Math.max(0, count);
  checkItems(length);
  return Array.from({ length }, (_, index) => repeated[index % repeated.length] ?? null);
}

export const ARITHMETIC: Readonly<Record<Arithmetic, (a: Data, b: Data) => Data>> = {
  '+': add,
  '-': (a, b) =>
    calculate(
      '-',
      a,
      b,
      (x, y) => x - y,
      (x, y) => x - y,
    ),
  '*': multiply,
  '/': (a, b) => calculate('/', a, b, (x, y) => x / divisor(y)),
  '//': (a, b) => calculate('//', a, b, (x, y) => Math.round((x - modulo(x, y)) / y)),
  '%': (a, b) => (typeof a === 'string' ? percentFormat(a, b) : calculate('%', a, b, modulo)),
  '**': (a, b) =>
    calculate(
      '**',
      a,
      b,
      (x, y) => x ** y,
      (x, y) => x ** y,
    ),
  '~': (a, b) => join(str(a), str(b)),
};

export function contains(container: Data, wanted: Data): boolean {
  defined(wanted);
  if (Array.isArray(container)) return container.some((item) => equals(item, wanted));
  if (isMapping(container)) {
    const key = keyText(wanted);
    return key in container && (!(key in Object.prototype) || Object.hasOwn(container, key));
  }
  if (typeof container !== 'string') throw expected('a list, a mapping or text to look in', container);
  if (typeof wanted !== 'string') throw expected('text to look for in text', wanted);
  return container.includes(wanted);
}

export const COMPARISONS: Readonly<Record<Comparison, (a: Data, b: Data) => boolean>> = {
  '==': equals,
  '!=': (a, b) => !equals(a, b),
  '<': (a, b) => compare(a, b) < 0,
  '<=': (a, b) => compare(a, b) <= 0,
  '>': (a, b) => compare(a, b) > 0,
  '>=': (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
};
