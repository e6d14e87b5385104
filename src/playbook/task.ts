import type { Position } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import { didYouMean } from '../document/suggest.js';
import type { Module } from '../modules/module.js';
import { lookupNames } from '../template/compile.js';
import type { RawDict } from '../vars/layer.js';
import { readAction } from './action.js';
import type { LoadContext } from './context.js';
import { deferringFaults, isOfCollection, missingModule } from './faults.js';
import { Fields, isStatic } from './fields.js';
import type { Loop, Settings, Task } from './model.js';
import { inherit, readHead, STEP_KEYWORDS } from './settings.js';
import { checkSources } from './sources.js';

export const TASK_KEYWORDS: readonly string[] = [
  ...STEP_KEYWORDS,
  ...['args', 'action', 'local_action', 'loop', 'loop_control', 'register', 'listen'],
  ...['changed_when', 'failed_when', 'until', 'retries', 'delay', 'async', 'poll'],
];

export const LOOP_CONTROL_KEYWORDS = [
  'loop_var',
  'index_var',
  'label',
  'pause',
  'extended',
  'extended_allitems',
  'break_when',
];

const STRUCTURE = ['block', 'include_tasks', 'import_tasks', 'include_role', 'import_role'];

/** Ansible has these, and tsplay does not. */
const UNSUPPORTED: Readonly<Record<string, string>> = {
  become_flags: 'tsplay runs sudo with its own flags. Set variables with "environment".',
  become_exe: 'tsplay runs the sudo on the PATH.',
  debugger: 'tsplay has no task debugger. Remove it.',
  include: 'Use include_tasks or import_tasks.',
  sudo: 'Use "become".',
};

export function unsupportedKeywordFix(key: string): string | undefined {
  return Object.hasOwn(UNSUPPORTED, key) ? UNSUPPORTED[key] : undefined;
}

/** Jinja content may name Ansible's debugger, which only ever asks at a terminal. A run goes on as if it had none. */
export function withoutDebugger(fields: Fields): Fields {
  const entry = fields.dialect === 'jinja' ? fields.entry('debugger') : undefined;
  if (!entry) return fields;
  if ((fields.text('debugger') ?? 'never') !== 'never')
    fields.problems.warn('tsplay has no task debugger, so "debugger" is passed over', entry.keyAt);
  const entries = new Map([...fields.node.entries].filter(([key]) => key !== 'debugger'));
  return new Fields({ ...fields.node, entries }, fields.what, fields.dialect, fields.loader);
}

/** Which module a task calls, and where its arguments are. */
export interface WrittenCall {
  readonly name: string;
  readonly at: Position;
  readonly node?: Node;
  /** A template under `action.args`, which gives more arguments. */
  readonly more?: Node;
}

/** Finds the one key of a task that is not a keyword. `isAction` knows the modules, includes and imports. */
export function findCall(
  fields: Fields,
  isAction: (name: string) => boolean,
  known: () => string[],
  fixFor: (name: string) => string,
): WrittenCall | undefined {
  const { problems } = fields;
  const others = [...fields.node.entries].filter(([key]) => !TASK_KEYWORDS.includes(key) && !key.startsWith('with_'));
  const calls: WrittenCall[] = others
    .filter(([key]) => isAction(key))
    .map(([name, entry]) => ({ name, at: entry.keyAt, node: entry.value }));
  const spelledOut = fields.get('action') ?? fields.get('local_action');
  if (spelledOut) calls.push(spelledOutCall(spelledOut));
  const [call, second] = calls;
  if (call && second) {
    const fix = 'Start a new task with "- ", or indent it if it is an argument.';
    problems.error(`this task calls both ${call.name} and ${second.name}`, second.at, fix);
  }
  const unknown = others.filter(([key]) => !isAction(key));
  const [lone] = !call && unknown.length === 1 && fields.dialect === 'jinja' ? unknown : [];
  // It can only be the module, which may be missing without harm.
  if (lone && !unsupportedKeywordFix(lone[0]) && !didYouMean(lone[0], STRUCTURE))
    return { name: lone[0], at: lone[1].keyAt, node: lone[1].value };
  for (const [key, { keyAt }] of unknown) {
    const asKeyword = unsupportedKeywordFix(key) ?? didYouMean(key, [...TASK_KEYWORDS, 'block']);
    const asModule = call ? undefined : didYouMean(key, known());
    if (call || (asKeyword && !asModule)) {
      const fix = asKeyword ?? `If it is an argument of ${call?.name}, indent it under that.`;
      problems.error(`a task has no keyword "${key}"`, keyAt, fix);
    } else problems.error(`there is no module "${key}"`, keyAt, asModule ?? fixFor(key));
  }
  if (!call && unknown.length === 0)
    problems.error('this task calls no module', fields.node.at, 'Add one, such as "command: ...".');
  return call;
}

/** `action: copy src=a dest=b`, or a mapping with a `module` key. */
function spelledOutCall(node: Node): WrittenCall {
  if (node.kind === 'map') {
    const module = node.entries.get('module')?.value;
    const nested = node.entries.get('args')?.value;
    const more = nested?.kind === 'scalar' && /^\{\{.*\}\}$/s.test(nested.text) ? nested : undefined;
    const isNested = more !== undefined || nested?.kind === 'map';
    const beside = [...node.entries].filter(([key]) => key !== 'module' && (key !== 'args' || !isNested));
    const entries = new Map([...beside, ...(nested?.kind === 'map' ? nested.entries : [])]);
    return {
      name: module?.kind === 'scalar' ? module.text : '',
      at: module?.at ?? node.at,
      node: { ...node, entries },
      more,
    };
  }
  if (node.kind === 'list') return { name: '', at: node.at };
  const [, name = '', text = ''] = /^\s*(\{\{.*?\}\}|\S*)\s*(.*)$/s.exec(node.text) ?? [];
  return { name, at: node.at, node: { ...node, value: text, text } };
}

export function readTask(fields: Fields, call: WrittenCall, parent: Settings, context: LoadContext): Task | undefined {
  refuseReserved(fields, call);
  const { value: read, faults } = deferringFaults(fields, () => readKeywords(fields, call, parent, context));
  if (!read) return undefined;
  // Ansible refuses this as it loads, whether or not the handler would run.
  if (read.module.steersPlay && read.args.action === 'end_role' && context.onHandler && fields.dialect === 'jinja')
    fields.problems.error('a handler cannot end a role', call.at, "Put it among the role's tasks.");
  // A file that is missing now may be there when the task's turn comes, so the task stays as it is.
  const sources = deferringFaults(fields, () => checkSources(read, read.settings, context));
  const task = {
    ...read,
    templates: sources.value ?? [],
    faults: [...faults, ...sources.faults],
    unreadable: faults.length > 0,
  };
  context.tasks.push(task);
  return task;
}

/** Ansible tells a module of check mode and `no_log` through such arguments. */
function refuseReserved({ dialect, problems }: Fields, { node }: WrittenCall): void {
  if (dialect !== 'jinja' || node?.kind !== 'map') return;
  for (const [name, { keyAt }] of node.entries) {
    if (name.startsWith('_ansible_'))
      problems.error('Ansible keeps names that start with "_ansible_" for itself', keyAt, 'Rename it.');
  }
}

/** In Jinja content, Ansible's module stands in where the task asks for something that only that one does. */
function moduleFor(
  fields: Fields,
  { name, at, node }: WrittenCall,
  settings: Settings,
  { library }: LoadContext,
): Module {
  const own = library.require(name, at, settings);
  if (fields.dialect !== 'jinja' || own.control) return own;
  const isGiven = (argument: string): boolean =>
    [node, fields.get('args')].some((given) => given?.kind === 'map' && given.entries.has(argument));
  const isBeyondIt = (fields.has('async') && !own.supportsAsync) || own.leftToAnsible?.some(isGiven);
  return (isBeyondIt && library.ansiblesOwn(name, own, settings.collections)) || own;
}

function readKeywords(
  fields: Fields,
  call: WrittenCall,
  parent: Settings,
  context: LoadContext,
): Omit<Task, 'templates'> | undefined {
  const { problems } = fields;
  let settings = inherit(parent, fields, context.library);
  if (fields.has('local_action')) {
    settings = { ...settings, options: { ...settings.options, delegate_to: { raw: 'localhost', at: call.at } } };
  }
  const found = problems.attempt(() => moduleFor(fields, call, settings, context));
  if (!found && fields.dialect !== 'jinja') return undefined;
  const module = found ?? missingModule(call.name);
  if (fields.has('async') && !module.supportsAsync) {
    problems.error(
      `${module.name} cannot run in the background`,
      fields.entry('async')?.keyAt,
      'Use "timeout" to limit how long it takes.',
    );
  }
  const action = readAction(fields, module, found ? [fields.get('args'), call.node, call.more] : [], call.at, settings);
  if (module.steersPlay && context.onHandler && action.args.action === 'flush_handlers')
    problems.error('a handler cannot flush handlers', call.at, 'Notify the other handler instead.');
  return {
    kind: 'task',
    ...readHead(fields, settings),
    ...action,
    lacksModule: !found,
    notInstalled: !found && (isOfCollection(call.name) || context.library.has(call.name, settings.collections)),
    loop: readLoop(fields, settings, context),
    register: fields.variableName('register'),
    changedWhen: fields.conditions('changed_when'),
    failedWhen: fields.conditions('failed_when'),
    until: fields.conditions('until'),
    retries: fields.definition('retries', { type: 'int' }),
    delay: fields.definition('delay', { type: 'float' }),
    async: fields.definition('async', { type: 'int' }),
    poll: fields.definition('poll', { type: 'int' }),
  };
}

/** A task that tsplay adds by itself, such as gathering facts. */
export function builtinTask(
  module: string,
  name: string,
  args: RawDict,
  at: Position,
  settings: Settings,
  context: LoadContext,
): Task {
  const action = {
    module: context.library.require(`ansible.builtin.${module}`, at),
    args,
    argsAt: new Map(),
    expressions: new Map(),
  };
  return { kind: 'task', name, at, settings, ...action, templates: [] };
}

export function readLoop(fields: Fields, settings: Settings, context: LoadContext): Loop | undefined {
  const { problems } = fields;
  const [first, second] = [...fields.node.entries].filter(([key]) => key === 'loop' || key.startsWith('with_'));
  if (second) problems.error('a task has one loop', second[1].keyAt, 'Combine the lists, or include a file in a loop.');
  if (!first) return undefined;
  const [key, { keyAt, value }] = first;
  const lookup = key === 'loop' ? undefined : key.slice('with_'.length);
  if (lookup !== undefined && !lookupNames().includes(lookup)) {
    const { loader } = fields;
    const loops = lookupNames().map((name) => `with_${name}`);
    const fault = loader.pluginFault({ kind: 'lookup', name: lookup, at: keyAt, fix: didYouMean(key, loops) });
    if (fault) problems.error(`there is no loop "${key}"`, keyAt, fault.fix);
  }
  const source = fields.rawOf(value);
  if (lookup === undefined && isStatic(source) && !Array.isArray(source)) {
    problems.error(
      '"loop" must be a list',
      value.at,
      typeof source === 'string' ? `For a variable, write "{{ ${source} }}".` : undefined,
    );
  }
  const control = fields.inner('loop_control')?.rendering((raw, at) => context.renderNow(raw, settings, at));
  control?.allow(LOOP_CONTROL_KEYWORDS);
  return {
    source,
    at: value.at,
    lookup,
    variable: control?.variableName('loop_var')?.name ?? 'item',
    indexVariable: control?.variableName('index_var')?.name,
    label: control?.definition('label')?.raw,
    pause: control?.definition('pause', { type: 'float' }),
    extended: control?.flag('extended') ?? false,
    allItems: control?.flag('extended_allitems') ?? true,
    breakWhen: control?.conditions('break_when'),
  };
}
