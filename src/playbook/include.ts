import { dirname, join, resolve } from 'node:path';
import { InputError, inputError, type Position } from '../document/diagnostic.js';
import { asBoolean } from '../document/value.js';
import { toValue } from '../document/yaml.js';
import { toText } from '../template/text.js';
import type { RawDict } from '../vars/layer.js';
import { checkedArguments, checkPresence, readArguments, type Signature } from './action.js';
import { isFile } from './bundled.js';
import type { LoadContext } from './context.js';
import { deferringFaults } from './faults.js';
import { Fields, isStatic } from './fields.js';
import { group } from './group.js';
import type { Block, Include, Settings, Step } from './model.js';
import { loadRole, type RoleUse } from './role.js';
import { inherit, liftThrottle, readHead, STEP_KEYWORDS } from './settings.js';
import { readLoop, readTask, TASK_KEYWORDS, type WrittenCall } from './task.js';

export const INCLUDE_KEYWORDS = ['import_tasks', 'include_tasks', 'import_role', 'include_role'] as const;
type Keyword = (typeof INCLUDE_KEYWORDS)[number];
type Names = Readonly<Record<string, string>>;

type Request = { readonly keyword: Keyword } & Pick<RoleUse, 'at' | 'parameters'>;

const apply = { type: 'raw', description: 'Keywords for the included tasks.' } as const;
const file = { type: 'str', description: 'The file of tasks.', required: true } as const;
const role = {
  name: { type: 'str', description: 'The role.', required: true, aliases: ['role'] },
  tasks_from: { type: 'str', description: 'The file in `tasks/` to run, instead of main.' },
  vars_from: { type: 'str', description: 'The file in `vars/` to load, instead of main.' },
  defaults_from: { type: 'str', description: 'The file in `defaults/` to load, instead of main.' },
  handlers_from: { type: 'str', description: 'The file in `handlers/` to load, instead of main.' },
  allow_duplicates: { type: 'bool', description: 'Run it even if it has run with the same parameters.' },
  public: { type: 'bool', description: 'Show its defaults and vars to the rest of the play.' },
  rolespec_validate: { type: 'bool', description: 'Check its `argument_specs`.' },
} as const;

export const INCLUDE_SIGNATURES: Readonly<Record<Keyword, Signature>> = {
  import_tasks: { name: 'import_tasks', freeForm: 'file', args: { file } },
  include_tasks: { name: 'include_tasks', freeForm: 'file', args: { file, apply } },
  import_role: { name: 'import_role', args: role },
  include_role: { name: 'include_role', args: { ...role, apply } },
};

/** Keywords that act on an include itself. For its tasks they go under `apply`. */
const ON_INCLUDE = [
  ...['name', 'id', 'needs', 'when', 'skip_reason', 'tags', 'vars', 'args', 'action', 'listen', 'collections'],
  ...['loop', 'loop_control', 'register', 'ignore_errors', 'no_log', 'run_once', 'timeout'],
];
const ON_IMPORT = [...STEP_KEYWORDS, 'args', 'action', 'listen'];

export function includeKeyword(name: string): Keyword | undefined {
  return INCLUDE_KEYWORDS.find((keyword) => keyword === name.replace(/^ansible\.(builtin|legacy)\./, ''));
}

export function readInclude(
  keyword: Keyword,
  fields: Fields,
  call: WrittenCall,
  parent: Settings,
  context: LoadContext,
): Step {
  const dynamic = keyword === 'include_tasks' || keyword === 'include_role';
  for (const [key, { keyAt }] of fields.node.entries) {
    const misplaced = key.startsWith('with_')
      ? !dynamic
      : TASK_KEYWORDS.includes(key) && !(dynamic ? ON_INCLUDE : ON_IMPORT).includes(key);
    const fix = dynamic
      ? 'To give it to the included tasks, put it under "apply".'
      : `Use ${keyword.replace('import', 'include')}, or put it on a task.`;
    if (misplaced) fields.problems.error(`${keyword} cannot take "${key}"`, keyAt, fix);
  }
  const signature = INCLUDE_SIGNATURES[keyword];
  const written = readArguments(fields, signature, [fields.get('args'), call.node, call.more]);
  if (written.spread.length > 0)
    fields.problems.error(
      `${keyword} cannot take its arguments from one template`,
      call.at,
      'Write each as "name: value".',
    );
  checkPresence(fields, signature, written, call.at);
  const applyNode = written.entries.get('apply')?.value;
  written.entries.delete('apply');
  const args = checkedArguments(fields, signature, written);
  const at = written.entries.get(keyword.endsWith('role') ? 'name' : 'file')?.value.at;
  const own = inherit(parent, fields, context.library);
  const varsNode = fields.get('vars');
  const parameters = fields.dialect === 'jinja' ? JSON.stringify({ vars: varsNode && toValue(varsNode) }) : undefined;
  if (!at) return { ...group('import', call.at, own, []), ...readHead(fields, own) };
  if (!dynamic) {
    const { settings, throttle } = liftThrottle(own, parent);
    const block = fields.problems.attempt(() =>
      loadContent({ keyword, at, parameters }, renderNames(args, settings, at, context), settings, context),
    );
    const head = readHead(fields, block?.settings ?? settings);
    return { ...(block ?? group('import', at, settings, [])), ...head, name: head.name ?? block?.name, throttle };
  }

  const applied = applyNode && Fields.of(applyNode, 'apply', fields.dialect, fields.loader);
  applied?.allow(STEP_KEYWORDS.filter((key) => key !== 'id' && key !== 'needs'));
  const withParams = { ...parent, params: [...parent.params, ...own.vars.slice(parent.vars.length)] };
  const { settings, throttle } = liftThrottle(
    applied ? inherit(withParams, applied, context.library) : withParams,
    parent,
  );
  const load = remembered((names) => {
    const { value, errors } = fields.problems.apart(() =>
      loadContent({ keyword, at, parameters }, names, settings, { ...context, onHandler: undefined }),
    );
    if (errors.length > 0 || !value) throw new InputError(errors);
    return { ...value, throttle };
  });
  const include: Include = {
    kind: 'include',
    keyword,
    ...readHead(fields, own),
    args,
    loop: readLoop(fields, own, context),
    register: fields.variableName('register'),
    load,
  };
  if (!isStatic(args) || isInsideItself(at, context)) return include;
  // Loaded now, so that its faults are found before the run.
  const { value: body, faults } = deferringFaults(fields, () => load(renderNames(args, own, at, context)));
  return { ...include, body, faults };
}

function renderNames(args: RawDict, settings: Settings, at: Position, context: LoadContext): Names {
  return Object.fromEntries(
    Object.entries(args).map(([key, raw]) => [key, toText(context.renderNow(raw, settings, at))]),
  );
}

function remembered(load: (names: Names) => Block): (names: Names) => Block {
  const loaded = new Map<string, Block>();
  return (names) => {
    const key = JSON.stringify(names);
    const block = loaded.get(key) ?? load(names);
    loaded.set(key, block);
    return block;
  };
}

/** An include inside itself may be ended by its condition, so its next round is loaded when it is reached. */
function isInsideItself(at: Position, { stack }: LoadContext): boolean {
  return stack.indexOf(at.file) !== stack.lastIndexOf(at.file);
}

/** A task whose module has a templated name is read once a host has rendered that, as an include is. */
export function readComputedTask(fields: Fields, call: WrittenCall, parent: Settings, context: LoadContext): Include {
  const loops = [...fields.node.entries.keys()].some((key) => key === 'loop' || key.startsWith('with_'));
  const own = inherit(parent, fields, context.library);
  const entries = new Map([...fields.node.entries].filter(([key]) => key !== 'id' && key !== 'needs'));
  const inner = new Fields({ ...fields.node, entries }, fields.what, fields.dialect, fields.loader);
  const load = remembered(({ file: name = '' }) => {
    const { value, errors } = fields.problems.apart(() => readTask(inner, { ...call, name }, parent, context));
    if (errors.length > 0 || !value) throw new InputError(errors);
    return group('import', call.at, parent, [value]);
  });
  const file = fields.compiled(fields.loader.rawText(call.name, fields.dialect, call.at));
  // In a loop, the condition may read the item, which only the task itself has.
  const head = readHead(fields, loops ? { ...own, when: [] } : own);
  return { kind: 'include', keyword: 'include_tasks', ...head, args: { file }, load };
}

function loadContent(
  { keyword, at, parameters }: Request,
  names: Names,
  settings: Settings,
  context: LoadContext,
): Block {
  if (keyword === 'import_role' || keyword === 'include_role') {
    const flag = (name: string, otherwise: boolean): boolean => asBoolean(names[name] ?? otherwise) ?? otherwise;
    const use = {
      name: names.name ?? '',
      at,
      from: {
        tasks: names.tasks_from,
        vars: names.vars_from,
        defaults: names.defaults_from,
        handlers: names.handlers_from,
      },
      dynamic: keyword === 'include_role',
      public: keyword === 'import_role' && flag('public', !context.privateRoleVars),
      repeat: flag('allow_duplicates', true) || (settings.dialect === 'jinja' ? false : undefined),
      validate: flag('rolespec_validate', true),
      parameters,
    };
    // In Ansible, a private_role_vars that is set to false reaches includes too.
    return {
      ...loadRole(use, settings, context),
      public: use.dynamic && flag('public', context.privateRoleVars === false),
    };
  }
  const path = findTasksFile(names.file ?? '', keyword, at, settings);
  if (keyword === 'import_tasks' && context.stack.slice(context.importsFrom).includes(path)) {
    throw inputError(`${names.file} imports itself`, at, 'Use include_tasks with a condition that ends the recursion.');
  }
  const inner = keyword === 'import_tasks' ? context : { ...context, importsFrom: context.stack.length };
  const searchPath = settings.searchPath.includes(dirname(path))
    ? settings.searchPath
    : settings.searchPath.toSpliced(-1, 0, dirname(path));
  const within = { ...settings, searchPath };
  return { ...group('import', at, within, context.readStepsFile(path, at, within, inner)), name: names.file };
}

function findTasksFile(name: string, keyword: Keyword, at: Position, settings: Settings): string {
  const beside = dirname(resolve(at.file));
  const usual = settings.searchPath.flatMap((folder) => [join(folder, 'tasks'), folder]);
  // In a role, Ansible tries tasks/ first, except for an import in a file that an import or include led to.
  const roleTasks = settings.roles.length > 0 && settings.dialect === 'jinja' ? usual[0] : undefined;
  const fromTop = beside.startsWith(`${roleTasks}/`) && (keyword === 'include_tasks' || !usual.includes(beside));
  const folders = roleTasks && fromTop ? [roleTasks, beside, ...usual] : [beside, ...usual];
  const tried = [...new Set(folders.map((folder) => resolve(folder, name)))];
  const found = tried.find(isFile);
  if (found === undefined) throw inputError(`there is no file "${name}"`, at, `Looked for: ${tried.join(', ')}`);
  return found;
}
