import { item, itemOrUndefined } from './access.js';
import { integer, mapping, number } from './builtin.js';
import { type Data, defined, isFloat, isMapping, isTuple, type Mapping, numeric } from './data.js';
import { repeat } from './limits.js';
import { Fault } from './source.js';
import { repr, str } from './text.js';

/** `toFixed`, but an exact tie goes to the even digit, as in Python. */
export function fixed(value: number, digits: number): string {
  if (Math.abs(value) >= 1e21) return BigInt(value) + (digits > 0 ? `.${'0'.repeat(digits)}` : '');
  const exact = value.toFixed(100);
  const cut = exact.indexOf('.') + 1 + digits;
  const lower = exact.slice(0, cut).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(cut)) && Number(lower.at(-1)) % 2 === 0 ? lower : value.toFixed(digits);
}

function exponential(value: number, digits: number): string {
  return value.toExponential(digits).replace(/e([+-])(\d)$/, 'e$10$2');
}

function general(value: number, digits: number): string {
  const exponent = Number(value.toExponential(digits - 1).split('e')[1]);
  const text =
    exponent < -4 || exponent >= digits ? exponential(value, digits - 1) : fixed(value, digits - 1 - exponent);
  return text.replace(/(\.\d*?)0+(?=e|$)/, '$1').replace(/\.(?=e|$)/, '');
}

const BASES: Readonly<Record<string, number>> = { d: 10, i: 10, u: 10, n: 10, x: 16, o: 8, b: 2 };

/** The digits of a number that is not negative. */
function digitsOf(size: number, type: string, precision = 6): string {
  const lower = type.toLowerCase();
  const base = BASES[lower];
  let text: string;
  if (!Number.isFinite(size)) text = repr(size);
  else if (base) text = BigInt(Math.trunc(size)).toString(base);
  else if (lower === 'f') text = fixed(size, precision);
  else if (lower === 'e') text = exponential(size, precision);
  else if (lower === 'g') text = general(size, precision || 1);
  else if (lower === '%') text = `${fixed(size * 100, precision)}%`;
  else throw new Fault(`"${type}" is not a format for a number`);
  return type === lower ? text : text.toUpperCase();
}

/** Pads text to a width. `align` is `<`, `>` or `^`. */
export function pad(text: string, width: number, align: string, fill = ' '): string {
  const room = Math.max(0, width - [...text].length);
  const left = align === '<' ? 0 : align === '^' ? Math.floor(room / 2) : room;
  return repeat(fill, left) + text + repeat(fill, room - left);
}

function signOf(value: number, flags: string): string {
  return value < 0 ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

function percentField(value: Data, flags: string, width: number, precision: number | undefined, type: string): string {
  const align = flags.includes('-') ? '<' : '>';
  if (type === 's' || type === 'r')
    return pad((type === 's' ? str(value) : repr(value)).slice(0, precision), width, align);
  if (type === 'c')
    return pad(typeof value === 'string' ? value : String.fromCodePoint(integer.read(value)), width, align);
  const amount = number.read(value);
  const prefix = signOf(amount, flags) + (flags.includes('#') && 'xXo'.includes(type) ? `0${type}` : '');
  const digits = pad(
    digitsOf(Math.abs(amount), type, precision),
    'dxXoi'.includes(type) ? (precision ?? 0) : 0,
    '>',
    '0',
  );
  if (flags.includes('0') && align === '>') return prefix + pad(digits, width - prefix.length, '>', '0');
  return pad(prefix + digits, width, align);
}

/** Python's `text % values`. */
export function percentFormat(text: string, values: Data): string {
  const queue = isTuple(defined(values)) ? [...(values as Data[])] : [values];
  const take = (): Data => {
    if (queue.length === 0) throw new Fault('the format has more fields than it is given values');
    return queue.shift() ?? null;
  };
  const result = text.replace(
    /%(?:\(([^)]*)\))?([-+ #0]*)(\d*|\*)(?:\.(\d+))?(.?)/gs,
    (_, key: string | undefined, flags: string, width: string, precision: string | undefined, type: string) => {
      if (type === '%') return type;
      if (!/[srcdiuxXoeEfFgG]/.test(type))
        throw new Fault(`"%${type}" is not a format`, 'Write %% for a percent sign.');
      const size = width === '*' ? integer.read(take()) : Number(width);
      const value = key === undefined ? take() : itemOrUndefined(mapping.read(values), key);
      return percentField(value, flags, size, precision === undefined ? undefined : Number(precision), type);
    },
  );
  if (queue.length > 0 && !isMapping(values)) throw new Fault('the format has fewer fields than it is given values');
  return result;
}

function braceField(value: Data, spec: string): string {
  if (spec === '') return str(value);
  const match = /^(?:(.)?([<>^=]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(?:\.(\d+))?([a-zA-Z%]?)$/su.exec(spec);
  if (!match) throw new Fault(`"${spec}" is not a format`);
  const [, filler, align, sign = '', alternate, zero, width, separator, precise, given = ''] = match;
  const precision = precise === undefined ? undefined : Number(precise);
  const fill = filler ?? (zero ? '0' : ' ');
  if (given === 's' || (given === '' && numeric(value) === undefined)) {
    return pad(str(value).slice(0, precision), Number(width), align ?? '<', fill);
  }
  const amount = BASES[given.toLowerCase()] ? integer.read(value) : number.read(value);
  const type = given || (!isFloat(value) ? 'd' : precision === undefined ? '' : 'g');
  let digits = type ? digitsOf(Math.abs(amount), type, precision) : str(value).replace('-', '');
  if (separator) digits = digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(?:\d{3})+$)/g, separator));
  const prefix = signOf(amount, sign) + (alternate && /[xXob]/.test(type) ? `0${type}` : '');
  if (align === '=' || (zero && !align)) return prefix + pad(digits, Number(width) - prefix.length, '>', fill);
  return pad(prefix + digits, Number(width), align ?? '>', fill);
}

/** Python's `text.format(...)`. */
export function braceFormat(text: string, positional: Data[], named: Mapping): string {
  let next = 0;
  const field = /\{\{|\}\}|\{(\w*)([^{}!:]*)(?:!([sr]))?(?::((?:[^{}]|\{\w*\})*))?\}|[{}]/g;
  const fill = (part: string): string =>
    part.replace(field, (whole, name: string | undefined, path: string, conversion?: string, spec?: string) => {
      if (whole === '{{' || whole === '}}') return whole.slice(1);
      if (name === undefined) throw new Fault(`the format has a single "${whole}"`);
      let value = /^\d*$/.test(name) ? positional[name === '' ? next++ : Number(name)] : item(named, name);
      if (value === undefined) throw new Fault(`the format is given no value for ${whole}`);
      for (const key of path.match(/[^.[\]]+/g) ?? [])
        value = itemOrUndefined(value, /^\d+$/.test(key) ? Number(key) : key);
      return braceField(conversion ? (conversion === 'r' ? repr(value) : str(value)) : value, fill(spec ?? ''));
    });
  return fill(text);
}
