import type { Position } from '../document/diagnostic.js';
import { parseKeyValues } from '../document/key-value.js';
import type { Entry, Node, ScalarNode } from '../document/node.js';
import { put } from '../document/value.js';
import { canonicalName, convertArgument, groupFaults, isArgument } from '../modules/arguments.js';
import type { Module } from '../modules/module.js';
import { isTemplate } from '../template/compile.js';
import type { Template } from '../template/template.js';
import { Deferred, type Raw, type RawDict } from '../vars/layer.js';
import { checked, type Fields, isEmpty, isStatic } from './fields.js';
import type { Action, Settings } from './model.js';

/** What is needed of a module to read its arguments. Includes and imports have one too. */
export type Signature = Pick<Module, 'name' | 'args' | 'freeForm' | 'open' | 'expressions' | 'oneOf' | 'exclusive'>;

export interface Written {
  /** Arguments under their main names. */
  readonly entries: Map<string, Entry>;
  readonly spread: Raw[];
  /** Set once an argument was refused: a "missing" one is then most likely the same slip. */
  faulty?: boolean;
}

/** Gathers arguments from a mapping, from `key=value` text or from free-form text. Later nodes win. */
export function readArguments(fields: Fields, signature: Signature, nodes: readonly (Node | undefined)[]): Written {
  const written: Written = { entries: new Map(), spread: [] };
  for (const node of nodes) {
    if (!node || isEmpty(node)) continue;
    const seen = new Set<string>();
    for (const [key, entry] of entriesOf(fields, signature, node, written)) {
      const extra = signature.open && !isArgument(signature.args, key);
      const name = extra
        ? key
        : checked(fields.problems, entry.keyAt, () => canonicalName(signature.name, signature.args, key));
      if (name === undefined) written.faulty = true;
      else if (seen.has(name))
        fields.problems.error(`${signature.name} was given "${name}" twice`, entry.keyAt, 'Keep one.');
      else written.entries.set(name, entry);
      seen.add(name ?? key);
    }
  }
  return written;
}

function entriesOf(fields: Fields, signature: Signature, node: Node, written: Written): Iterable<[string, Entry]> {
  if (node.kind === 'map') return node.entries;
  if (node.kind === 'list') {
    fields.problems.error(
      `the arguments of ${signature.name} must be a mapping, not a list`,
      node.at,
      'Remove the "- ".',
    );
    written.faulty = true;
    return [];
  }
  const { freeForm } = signature;
  if (freeForm && node.tag) return [[freeForm, { keyAt: node.at, value: node }]];
  const isKey = (key: string): boolean => !freeForm || isFreeFormOption(signature, key);
  const { pairs, rest } = parseKeyValues(node.text, isKey, { asAnsible: fields.dialect === 'jinja' });
  const scalar = (text: string, at: Position): ScalarNode => ({ ...node, value: text, text, at });
  const entries = pairs.map(({ key, value, offset }): [string, Entry] => {
    const oneLine = !node.text.includes('\n');
    const at = oneLine ? { ...node.at, column: node.at.column + offset, length: key.length } : node.at;
    return [key, { keyAt: at, value: scalar(value, at) }];
  });
  if (rest.trim() === '') return entries;
  if (freeForm) {
    // A file's name may be written as a folded block, which ends in a newline.
    const text = freeForm === 'file' ? rest.trim() : rest;
    return [...entries, [freeForm, { keyAt: node.at, value: scalar(text, node.at) }]];
  }
  const raw = fields.rawOf(scalar(rest.trim(), node.at));
  if (raw instanceof Deferred && /^\{\{.*\}\}$/s.test(raw.source)) written.spread.push(raw);
  else {
    fields.problems.error(
      `${signature.name} cannot take "${rest.trim()}"`,
      node.at,
      'Write each argument as "name: value".',
    );
    written.faulty = true;
  }
  return entries;
}

const COMMAND_OPTIONS = ['creates', 'removes', 'chdir', 'executable', 'stdin', 'stdin_add_newline', 'strip_empty_ends'];

/** In a command line, `cmd=1` or `argv=x` is part of the command. */
function isFreeFormOption(signature: Signature, key: string): boolean {
  const takesCommand = isArgument(signature.args, 'executable') || isArgument(signature.args, 'creates');
  return isArgument(signature.args, key) && (!takesCommand || COMMAND_OPTIONS.includes(key));
}

/** Converts arguments, and checks each one that holds no template. */
export function checkedArguments(fields: Fields, signature: Signature, written: Written): RawDict {
  const args: RawDict = {};
  for (const [name, { value }] of written.entries) {
    const raw = fields.rawOf(value);
    put(args, name, raw);
    const argument = isArgument(signature.args, name) ? signature.args[name] : undefined;
    if (argument && raw !== null && isStatic(raw)) {
      checked(fields.problems, value.at, () => convertArgument(signature.name, name, argument, raw));
    }
  }
  return args;
}

export function readArgumentDefaults(fields: Fields, module: Signature, node: Node): Raw {
  const written = readArguments(fields, module, [node]);
  return written.spread[0] ?? checkedArguments(fields, module, written);
}

/** The `module_defaults` that a module gets, weakest first. */
export function defaultsOf({ name }: Module, { moduleDefaults, groupDefaults }: Settings): Raw[] {
  const own = moduleDefaults.get(name);
  const ofGroups = [...groupDefaults.values()].filter(({ modules }) => modules.has(name)).map(({ raw }) => raw);
  return own === undefined ? ofGroups : [...ofGroups, own];
}

/** Reports required arguments that are missing, and ones that exclude each other. */
export function checkPresence(
  fields: Fields,
  signature: Signature,
  written: Written,
  at: Position,
  defaults: readonly Raw[] = [],
): void {
  if (written.spread.length > 0 || written.faulty || defaults.some((raw) => raw instanceof Deferred)) return;
  const given = (name: string): boolean =>
    written.entries.has(name) || defaults.some((raw) => Object.hasOwn(Object(raw), name));
  // A templated argument may yet turn out to be `omit`.
  const surely = (name: string): boolean => {
    const node = written.entries.get(name)?.value;
    return node !== undefined && !isEmpty(node) && !(node.kind === 'scalar' && isTemplate(node.text, fields.dialect));
  };
  for (const [name, argument] of Object.entries(signature.args)) {
    if (argument.required && !given(name)) {
      fields.problems.error(`${signature.name} needs the argument "${name}"`, at, `${name}: ${argument.description}`);
    }
  }
  for (const fault of groupFaults(signature, given, surely)) fields.problems.error(fault, at);
}

export function readAction(
  fields: Fields,
  module: Module,
  nodes: readonly (Node | undefined)[],
  at: Position,
  settings: Settings,
): Omit<Action, 'templates'> {
  const written = readArguments(fields, module, nodes);
  checkPresence(fields, module, written, at, defaultsOf(module, settings));
  const argsAt = new Map([...written.entries].map(([name, entry]) => [name, entry.value.at]));
  const expressions = new Map<string, Template[]>();
  for (const name of module.expressions ?? []) {
    const node = written.entries.get(name)?.value;
    // `var: "{{ item }}"` names a variable at run time, so it stays an ordinary argument.
    const rendered =
      module.args[name]?.type === 'str' && node?.kind === 'scalar' && isTemplate(node.text, fields.dialect);
    const isUnsafe = module.args[name]?.type === 'str' && node?.kind === 'scalar' && node.tag === 'unsafe';
    if (!node || rendered || (isUnsafe && fields.dialect === 'jinja')) continue;
    expressions.set(name, fields.expressionsOf(name, node));
    written.entries.delete(name);
  }
  const computed: [Raw, Raw][] = [];
  for (const [name, { keyAt, value }] of written.entries) {
    if (!isTemplate(name, fields.dialect)) continue;
    computed.push([fields.compiled(fields.loader.rawText(name, fields.dialect, keyAt)), fields.rawOf(value)]);
    written.entries.delete(name);
  }
  return {
    module,
    computed,
    args: checkedArguments(fields, module, written),
    argsAt,
    spread: written.spread,
    expressions,
  };
}
