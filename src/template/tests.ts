import { existsSync, lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import {
  any,
  type Builtin,
  type Builtins,
  builtin,
  flag,
  items,
  mapping,
  maybeUndefined,
  number,
  oneOf,
  optional,
  or,
  string,
  text,
  withAliases,
} from './builtin.js';
import { Callable, type Data, equals, isFloat, isMapping, type Mapping, numeric, truthy, Undefined } from './data.js';
import { toBoolean } from './filters/convert.js';
import { NETWORK_TESTS } from './filters/network.js';
import { ARITHMETIC, COMPARISONS, contains } from './operators.js';
import { pythonRegex } from './regex.js';
import { Fault } from './source.js';
import { isLower, isUpper } from './strings.js';
import type { Comparison } from './syntax.js';
import { compareVersions } from './version.js';

function is(holds: (value: Data) => boolean): Builtin {
  return builtin({ value: any }, ({ value }) => holds(value));
}

export function ofText(holds: (value: string) => boolean): Builtin {
  return builtin({ value: string }, ({ value }) => holds(value));
}

function ofResult(holds: (result: Mapping) => boolean): Builtin {
  return builtin({ result: mapping }, ({ result }) => holds(result));
}

function hasFlag(result: Mapping, name: string): boolean {
  return truthy(result[name] ?? false);
}

function hasChanged(result: Mapping): boolean {
  if (Object.hasOwn(result, 'changed') || !Array.isArray(result.results)) return hasFlag(result, 'changed');
  return result.results.some((item) => isMapping(item) && hasFlag(item, 'changed'));
}

/** What the path leads to on the controller, if anything. */
function stat(path: string, read: typeof statSync = statSync): Stats | undefined {
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [stat(a), stat(b)];
  if (!first || !second) throw new Fault(`"${first ? b : a}" does not exist`);
  return first.ino === second.ino && first.dev === second.dev;
}

function isMount(path: string): boolean {
  const own = stat(path, lstatSync);
  return own?.isDirectory() === true && (own.dev !== stat(`${path}/..`)?.dev || isSameFile(path, `${path}/..`));
}

const OPERATORS = {
  '==': '==',
  '=': '==',
  eq: '==',
  '!=': '!=',
  '<>': '!=',
  ne: '!=',
  '<': '<',
  lt: '<',
  '<=': '<=',
  le: '<=',
  '>': '>',
  gt: '>',
  '>=': '>=',
  ge: '>=',
} as const;

function comparing(operator: Comparison): Builtin {
  return builtin({ value: any, other: any }, ({ value, other }) => COMPARISONS[operator](value, other));
}

const version = builtin(
  {
    value: text,
    version: text,
    operator: or(oneOf(...(Object.keys(OPERATORS) as (keyof typeof OPERATORS)[])), 'eq'),
    strict: optional(flag),
    version_type: optional(oneOf('loose', 'strict', 'semver', 'semantic', 'pep440')),
  },
  ({ value, version, operator, strict, version_type }) => {
    if (strict !== undefined && version_type) throw new Fault('give either strict or version_type');
    return COMPARISONS[OPERATORS[operator]](
      compareVersions(value, version, version_type ?? (strict ? 'strict' : 'loose')),
      0,
    );
  },
);

const searching = { value: text, pattern: or(string, ''), ignorecase: or(flag, false), multiline: or(flag, false) };
const converting = { value: any, convert_bool: or(flag, false) };
const subset = builtin({ items, other: items }, ({ items, other }) => items.every((item) => contains(other, item)));
const superset = builtin({ items, other: items }, ({ items, other }) => other.every((item) => contains(items, item)));
const isCollection = is((value) => typeof value === 'string' || Array.isArray(value) || isMapping(value));

function isTruthy(value: Data, convert: boolean): boolean {
  return (convert ? toBoolean(value) : undefined) ?? truthy(value);
}

/** Each key lists the names of one test. */
const NAMED: Builtins = {
  defined: builtin({ value: maybeUndefined }, ({ value }) => !(value instanceof Undefined)),
  undefined: builtin({ value: maybeUndefined }, ({ value }) => value instanceof Undefined),
  none: is((value) => value === null),
  boolean: is((value) => typeof value === 'boolean'),
  true: is((value) => value === true),
  false: is((value) => value === false),
  integer: is(Number.isInteger),
  float: is(isFloat),
  number: is((value) => numeric(value) !== undefined),
  string: is((value) => typeof value === 'string'),
  mapping: is(isMapping),
  'sequence iterable': isCollection,
  callable: is((value) => value instanceof Callable),
  escaped: is(() => false),
  'nan isnan': is(Number.isNaN),
  lower: builtin({ text }, ({ text }) => isLower(text)),
  upper: builtin({ text }, ({ text }) => isUpper(text)),
  odd: builtin({ number }, ({ number }) => Math.abs(number % 2) === 1),
  even: builtin({ number }, ({ number }) => number % 2 === 0),
  divisibleby: builtin({ number, num: number }, ({ number, num }) => equals(ARITHMETIC['%'](number, num), 0)),
  sameas: builtin({ value: any, other: any }, ({ value, other }) => value === other),
  '== eq equalto': comparing('=='),
  '!= ne': comparing('!='),
  '< lt lessthan': comparing('<'),
  '<= le': comparing('<='),
  '> gt greaterthan': comparing('>'),
  '>= ge': comparing('>='),
  in: builtin({ value: any, seq: any }, ({ value, seq }) => contains(seq, value)),
  contains: builtin({ seq: any, value: any }, ({ seq, value }) => contains(seq, value)),
  truthy: builtin(converting, ({ value, convert_bool }) => isTruthy(value, convert_bool)),
  falsy: builtin(converting, ({ value, convert_bool }) => !isTruthy(value, convert_bool)),
  any: builtin({ items }, ({ items }) => items.some(truthy)),
  all: builtin({ items }, ({ items }) => items.every(truthy)),
  'subset issubset': subset,
  'superset issuperset': superset,
  'version version_compare': version,
  match: builtin(searching, (args) => args.value.search(pythonRegex(args.pattern, args, 'match')) >= 0),
  search: builtin(searching, (args) => args.value.search(pythonRegex(args.pattern, args)) >= 0),
  regex: builtin({ ...searching, match_type: or(oneOf('search', 'match', 'fullmatch'), 'search') }, (args) => {
    const anchor = args.match_type === 'search' ? undefined : args.match_type;
    return args.value.search(pythonRegex(args.pattern, args, anchor)) >= 0;
  }),
  'failed failure': ofResult((result) => hasFlag(result, 'failed')),
  'succeeded success successful': ofResult((result) => !hasFlag(result, 'failed')),
  'changed change': ofResult(hasChanged),
  'skipped skip': ofResult((result) => hasFlag(result, 'skipped')),
  unreachable: ofResult((result) => hasFlag(result, 'unreachable')),
  reachable: ofResult((result) => !hasFlag(result, 'unreachable')),
  timedout: ofResult((result) => isMapping(result.timedout) && hasFlag(result.timedout, 'period')),
  started: ofResult((result) => truthy(result.started ?? true)),
  finished: ofResult((result) => truthy(result.finished ?? true)),
  'abs is_abs': ofText((path) => path.startsWith('/')),
  exists: ofText(existsSync),
  link_exists: ofText((path) => stat(path, lstatSync) !== undefined),
  'file is_file': ofText((path) => stat(path)?.isFile() === true),
  'directory is_dir': ofText((path) => stat(path)?.isDirectory() === true),
  'link is_link': ofText((path) => stat(path, lstatSync)?.isSymbolicLink() === true),
  'mount is_mount': ofText(isMount),
  'same_file is_same_file': builtin({ path: string, other: string }, ({ path, other }) => isSameFile(path, other)),
  uri: builtin({ value: string, schemes: optional(items) }, ({ value, schemes }) => hasScheme(value, schemes)),
  url: builtin(
    { value: string, schemes: optional(items) },
    ({ value, schemes }) => /^(?:[^:/]+:\/\/[^/]|file:)/.test(value) && hasScheme(value, schemes),
  ),
  urn: ofText((value) => /^urn:/i.test(value)),
  vault_encrypted: builtin(
    { value: any },
    ({ value }, scope) => typeof value === 'string' && Boolean(scope.isVaultText?.(value)),
  ),
  vaulted_file: builtin({ path: string }, ({ path }) => startsWith(path, '$ANSIBLE_VAULT;')),
};

function hasScheme(uri: string, schemes: Data[] | undefined): boolean {
  const scheme = /^([a-z][a-z\d+.-]*):/i.exec(uri)?.[1]?.toLowerCase();
  return schemes ? schemes.includes(scheme ?? '') : true;
}

function startsWith(path: string, mark: string): boolean {
  if (!stat(path)?.isFile()) throw new Fault(`"${path}" is not a file`);
  return readFileSync(path, 'latin1').startsWith(mark);
}

export const PLAIN_TESTS: Builtins = withAliases({ ...NAMED, ...NETWORK_TESTS });
