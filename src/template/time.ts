import { refuseLookAhead, string } from './builtin.js';
import { Callable, type Data, float, Temporal } from './data.js';
import { Fault } from './source.js';
import type { Scope } from './template.js';

const DAY = 86_400_000;
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const SHORTHANDS: Readonly<Record<string, string>> = {
  F: '%Y-%m-%d',
  T: '%H:%M:%S',
  X: '%H:%M:%S',
  R: '%H:%M',
  D: '%m/%d/%y',
  x: '%m/%d/%y',
  c: '%a %b %e %H:%M:%S %Y',
  h: '%b',
};

function digits(value: number, width = 2): string {
  return String(value).padStart(width, '0');
}

function expand(format: string): string {
  return format.replace(/%(.)/g, (whole, code: string) => SHORTHANDS[code] ?? whole);
}

/** Python's `timedelta`. */
class Duration extends Temporal {
  readonly kind = 'a length of time';

  constructor(readonly milliseconds: number) {
    super();
  }

  private get parts(): [days: number, rest: number] {
    const days = Math.floor(this.milliseconds / DAY);
    return [days, this.milliseconds - days * DAY];
  }

  attribute(name: string): Data | undefined {
    const [days, rest] = this.parts;
    if (name === 'days') return days;
    if (name === 'seconds') return Math.floor(rest / 1000);
    if (name === 'microseconds') return (rest % 1000) * 1000;
    return name === 'total_seconds' ? new Callable(name, () => float(this.milliseconds / 1000)) : undefined;
  }

  override text(): string {
    const [days, rest] = this.parts;
    const clock = new DateTime(rest, 0).format(rest % 1000 ? '%-H:%M:%S.%f' : '%-H:%M:%S');
    return days === 0 ? clock : `${days} day${Math.abs(days) === 1 ? '' : 's'}, ${clock}`;
  }
}

/** Python's `datetime`. */
export class DateTime extends Temporal {
  readonly kind = 'a date';
  /** The wall-clock time, to be read with the UTC methods. */
  private readonly wall: Date;
  readonly milliseconds: number;

  constructor(
    readonly wallTime: number,
    /** Minutes east of UTC. */
    readonly offset: number,
    /** It was given with a time zone, so it prints one. */
    readonly isAware = false,
  ) {
    super();
    this.wall = new Date(wallTime);
    this.milliseconds = wallTime - (isAware ? offset * 60_000 : 0);
  }

  private get epochSeconds(): number {
    return (this.wallTime - this.offset * 60_000) / 1000;
  }

  attribute(name: string): Data | undefined {
    const code = { year: 'Y', month: 'm', day: 'd', hour: 'H', minute: 'M', second: 'S', microsecond: 'f' }[name];
    if (typeof code === 'string') return Number(this.field(code));
    const method = (run: (format: Data) => Data): Callable => new Callable(name, ([format = null]) => run(format));
    if (name === 'strftime') return method((format) => this.format(string.read(format)));
    if (name === 'isoformat') return method(() => this.text().replace(' ', 'T'));
    if (name === 'timestamp') return method(() => float(this.epochSeconds));
    if (name === 'weekday' || name === 'isoweekday')
      return method(() => Number(this.field('u')) - Number(name === 'weekday'));
    return name === 'date' || name === 'time' ? method(() => this.format(name === 'date' ? '%F' : '%T')) : undefined;
  }

  override text(): string {
    const zone = this.isAware ? this.format('%z').replace(/..$/, ':$&') : '';
    return this.format(this.wallTime % 1000 ? '%F %T.%f' : '%F %T') + zone;
  }

  format(format: string): string {
    return expand(format).replace(/%(-?)(.)/g, (whole, bare: string, code: string) => {
      const text = this.field(code) ?? whole;
      return bare ? text.replace(/^[0 ]+(?=.)/, '') : text;
    });
  }

  private field(code: string): string | undefined {
    const { wall, offset } = this;
    const dayOfYear = Math.floor((this.wallTime - Date.UTC(wall.getUTCFullYear(), 0)) / DAY);
    const weekday = wall.getUTCDay();
    const thursday = new Date(this.wallTime + (3 - ((weekday + 6) % 7)) * DAY);
    const fields: Record<string, () => string | undefined> = {
      Y: () => String(wall.getUTCFullYear()),
      y: () => digits(wall.getUTCFullYear() % 100),
      m: () => digits(wall.getUTCMonth() + 1),
      d: () => digits(wall.getUTCDate()),
      e: () => String(wall.getUTCDate()).padStart(2),
      H: () => digits(wall.getUTCHours()),
      I: () => digits(wall.getUTCHours() % 12 || 12),
      M: () => digits(wall.getUTCMinutes()),
      S: () => digits(wall.getUTCSeconds()),
      f: () => digits(wall.getUTCMilliseconds() * 1000, 6),
      p: () => (wall.getUTCHours() < 12 ? 'AM' : 'PM'),
      B: () => MONTHS[wall.getUTCMonth()],
      b: () => MONTHS[wall.getUTCMonth()]?.slice(0, 3),
      A: () => WEEKDAYS[weekday],
      a: () => WEEKDAYS[weekday]?.slice(0, 3),
      w: () => String(weekday),
      u: () => String(weekday || 7),
      j: () => digits(dayOfYear + 1, 3),
      U: () => digits(Math.floor((dayOfYear + 7 - weekday) / 7)),
      W: () => digits(Math.floor((dayOfYear + 7 - ((weekday + 6) % 7)) / 7)),
      G: () => String(thursday.getUTCFullYear()),
      V: () => digits(Math.floor((thursday.getTime() - Date.UTC(thursday.getUTCFullYear(), 0)) / DAY / 7) + 1),
      s: () => String(Math.floor(this.epochSeconds)),
      z: () => `${offset < 0 ? '-' : '+'}${digits(Math.floor(Math.abs(offset) / 60))}${digits(Math.abs(offset) % 60)}`,
      Z: () => (offset === 0 ? 'UTC' : this.field('z')),
      n: () => '\n',
      t: () => '\t',
      '%': () => '%',
    };
    return fields[code]?.();
  }
}

export function localTime(epochMilliseconds: number): DateTime {
  const offset = -new Date(epochMilliseconds).getTimezoneOffset();
  return new DateTime(Math.floor(epochMilliseconds) + offset * 60_000, offset);
}

export function now(utc: boolean, format: string | undefined, scope: Scope): Data {
  refuseLookAhead(scope, 'the time');
  const time = utc ? new DateTime(Date.now(), 0) : localTime(Date.now());
  return format ? time.format(format) : time;
}

const PATTERNS: Readonly<Record<string, string>> = {
  ...Object.fromEntries([...'mdeHIMS'].map((code) => [code, '\\d{1,2}'])),
  ...Object.fromEntries([...'aAbBZ'].map((code) => [code, '[a-z]+'])),
  Y: '\\d{4}',
  y: '\\d\\d',
  j: '\\d{1,3}',
  f: '\\d{1,6}',
  p: '[ap]m',
  z: 'Z|[+-]\\d\\d:?\\d\\d',
};

/** Python's `strptime`. */
export function parseTime(text: string, format: string): DateTime {
  const pattern = expand(format).replace(/%(.)|\s+|[^\w]/g, (whole, code?: string) => {
    if (code === undefined || code === '%') return whole.trim() ? `\\${whole[0]}` : '\\s+';
    if (!PATTERNS[code]) throw new Fault(`"%${code}" is not a date format that can be read`);
    return `(?<${code}>${PATTERNS[code]})`;
  });
  const mismatch = new Fault(`"${text}" is not a date in the format "${format}"`);
  const part = new RegExp(`^${pattern}$`, 'i').exec(text)?.groups;
  if (!part) throw mismatch;
  const year = part.y ? Number(part.y) + (Number(part.y) < 69 ? 2000 : 1900) : Number(part.Y ?? 1900);
  const name = (part.b ?? part.B)?.toLowerCase();
  const month = name ? MONTHS.findIndex((known) => known.toLowerCase().startsWith(name)) : Number(part.m ?? 1) - 1;
  const hour = part.I ? (Number(part.I) % 12) + (/pm/i.test(part.p ?? '') ? 12 : 0) : Number(part.H ?? 0);
  const clock = [
    hour,
    Number(part.M ?? 0),
    Number(part.S ?? 0),
    Math.floor(Number(`0.${part.f ?? 0}`) * 1000),
  ] as const;
  const wall = new Date(Date.UTC(year, month, Number(part.j ?? part.d ?? part.e ?? 1), ...clock));
  if ((!part.j && wall.getUTCMonth() !== month) || wall.getUTCHours() !== hour || clock[2] > 61) throw mismatch;
  if (!part.z) return new DateTime(wall.getTime(), -wall.getTimezoneOffset());
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(part.z) ?? [];
  return new DateTime(wall.getTime(), (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1), true);
}

/** Adds or subtracts dates and lengths of time. Undefined for any other operands. */
export function timeArithmetic(operator: string, a: Data, b: Data): Data | undefined {
  if (!(a instanceof Temporal && b instanceof Temporal) || (operator !== '+' && operator !== '-')) return undefined;
  const change = operator === '+' ? b.milliseconds : -b.milliseconds;
  if (a instanceof DateTime && b instanceof Duration) return new DateTime(a.wallTime + change, a.offset, a.isAware);
  const isLength = a.kind === b.kind && (a instanceof Duration || operator === '-');
  return isLength ? new Duration(a.milliseconds + change) : undefined;
}
