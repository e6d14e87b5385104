import { homedir } from 'node:os';
import { didYouMean } from '../document/suggest.js';
import { asBoolean, type Dict, Float, isDict, kindOf, own, type Value } from '../document/value.js';

interface Types {
  str: string;
  /** A path on the controller, with `~` expanded. Paths on the host are `str`. */
  localPath: string;
  bool: boolean;
  int: number;
  float: number;
  /** Text with commas is split, and any other single value is a list of one. */
  list: Value[];
  strings: string[];
  ints: number[];
  dict: Dict;
  raw: Value;
}

/** One argument, as plain data: load-time checks, coercion, the JSON Schema and the reference all read it. */
export interface Argument {
  readonly type: keyof Types;
  readonly description: string;
  readonly required?: boolean;
  readonly default?: Value;
  readonly choices?: readonly (string | number)[];
  readonly aliases?: readonly string[];
  /** Its value is masked in all output. */
  readonly secret?: boolean;
  /** Throws ArgumentError for a converted value that is still wrong. A literal one is then refused at load time. */
  check?(value: Value): void;
}

export type ArgumentSpec = Readonly<Record<string, Argument>>;

type TypeOf<A extends Argument> = A extends { type: 'str'; choices: readonly (infer Choice)[] }
  ? Choice
  : Types[A['type']];

/** The checked arguments that a module receives. */
export type Arguments<S extends ArgumentSpec> = {
  readonly [K in keyof S]: S[K] extends { required: true } | { default: Value }
    ? TypeOf<S[K]>
    : TypeOf<S[K]> | undefined;
};

export class ArgumentError extends Error {
  constructor(
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

export function isArgument(spec: ArgumentSpec, name: string): boolean {
  return Object.hasOwn(spec, name) || Object.values(spec).some((argument) => argument.aliases?.includes(name));
}

interface Groups {
  readonly name: string;
  readonly oneOf?: readonly (readonly string[])[];
  readonly exclusive?: readonly (readonly string[])[];
}

/** What is wrong with the combination of arguments. Before rendering, fewer are `surely` given than may be. */
export function groupFaults(
  { name, oneOf = [], exclusive = [] }: Groups,
  given: (name: string) => boolean,
  surely: (name: string) => boolean = given,
): string[] {
  const quoted = (names: readonly string[]): string[] => names.map((each) => `"${each}"`);
  return [
    ...oneOf.filter((group) => !group.some(given)).map((group) => `${name} needs ${quoted(group).join(' or ')}`),
    ...exclusive
      .map((group) => group.filter(surely))
      .filter((clash) => clash.length > 1)
      .map((clash) => `${name} cannot take ${quoted(clash).join(' and ')} together`),
  ];
}

/** The main name of the argument written as `name`. */
export function canonicalName(owner: string, spec: ArgumentSpec, name: string): string {
  if (Object.hasOwn(spec, name)) return name;
  const found = Object.keys(spec).find((key) => spec[key]?.aliases?.includes(name));
  if (found !== undefined) return found;
  const names = Object.keys(spec);
  const spellings = names.flatMap((key) => [key, ...(spec[key]?.aliases ?? [])]);
  const all = names.length > 0 ? `It takes: ${names.join(', ')}.` : 'It takes none.';
  throw new ArgumentError(`${owner} has no argument "${name}"`, didYouMean(name, spellings) ?? all);
}

/** Checks rendered arguments against a spec, converts them and fills in defaults. A null counts as not given. */
export function checkArguments<S extends ArgumentSpec>(owner: string, spec: S, given: Dict): Arguments<S> {
  const named: Dict = {};
  for (const [written, value] of Object.entries(given)) {
    const name = canonicalName(owner, spec, written);
    if (Object.hasOwn(named, name)) throw new ArgumentError(`${owner} was given "${name}" twice, under two names`);
    named[name] = value;
  }
  const checked: Dict = {};
  for (const [name, argument] of Object.entries(spec)) {
    const value = own(named, name) ?? argument.default;
    if (value !== undefined) checked[name] = convertArgument(owner, name, argument, value);
    else if (argument.required) throw new ArgumentError(`${owner} needs the argument "${name}"`);
  }
  return checked as Arguments<S>;
}

export function convertArgument(owner: string, name: string, argument: Argument, value: Value): Value {
  const { type, choices } = argument;
  const converted = choices && typeof value === 'boolean' ? booleanChoice(choices, value) : CONVERTERS[type](value);
  if (converted === undefined) {
    const shown = typeof value === 'object' || argument.secret ? kindOf(value) : JSON.stringify(value);
    const wanted = choices ? `one of ${choices.join(', ')}` : WANTED[type];
    throw new ArgumentError(`"${name}" of ${owner} must be ${wanted}, not ${shown}`);
  }
  for (const item of Array.isArray(converted) ? converted : [converted]) {
    if (choices && !choices.some((choice) => choice === item)) {
      throw new ArgumentError(
        `"${name}" of ${owner} must be one of ${choices.join(', ')}, not ${JSON.stringify(item)}`,
        didYouMean(String(item), choices.map(String)),
      );
    }
  }
  argument.check?.(converted);
  return converted;
}

/** YAML reads `upgrade: yes` as a boolean, though the choice is the word. */
function booleanChoice(choices: readonly (string | number)[], value: boolean): Value | undefined {
  return choices.find((choice) => asBoolean(choice) === value);
}

function asText(value: Value): string | undefined {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return typeof value === 'object' && !(value instanceof Float) ? undefined : String(value);
}

function asNumber(value: Value): number | undefined {
  const text = asText(value)?.trim();
  return text && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function asInteger(value: Value): number | undefined {
  const number = asNumber(value);
  return Number.isInteger(number) ? number : undefined;
}

function asList(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value !== 'string') return [value];
  return value === '' ? [] : value.split(',').map((item) => item.trim());
}

function listOf(convert: (value: Value) => Value | undefined): (value: Value) => Value[] | undefined {
  return (value) => {
    const items = asList(value).map(convert);
    return items.every((item) => item !== undefined) ? items : undefined;
  };
}

const CONVERTERS: Record<keyof Types, (value: Value) => Value | undefined> = {
  str: asText,
  localPath: (value) => asText(value)?.replace(/^~(?=\/|$)/, () => homedir()),
  bool: asBoolean,
  int: asInteger,
  float: asNumber,
  list: asList,
  strings: listOf(asText),
  ints: listOf(asInteger),
  dict: (value) => (isDict(value) ? value : undefined),
  raw: (value) => value,
};

const WANTED: Record<keyof Types, string> = {
  str: 'text',
  localPath: 'a path',
  bool: 'true or false',
  int: 'a whole number',
  float: 'a number',
  list: 'a list',
  strings: 'a list of text',
  ints: 'a list of whole numbers',
  dict: 'a mapping',
  raw: 'a value',
};
