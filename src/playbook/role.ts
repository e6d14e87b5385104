import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { inputError, type Position } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import { didYouMean } from '../document/suggest.js';
import { type Dict, isDict, own } from '../document/value.js';
import { toValue } from '../document/yaml.js';
import { toText } from '../template/text.js';
import type { Layer } from '../vars/layer.js';
import { listFolder, statPath } from '../vars/loader.js';
import { isBundled, packageRoot } from './bundled.js';
import { throughAliases } from './bundled-role.js';
import { collectionAround, pathsInCollections, requireCollection } from './collections.js';
import type { LoadContext } from './context.js';
import { extension } from './extension.js';
import { Fields, isEmpty } from './fields.js';
import { group } from './group.js';
import type { Block, Handler, Role, Settings, Step } from './model.js';
import { written } from './names.js';
import { collectionsOf, inherit, liftThrottle, readHead, STEP_KEYWORDS } from './settings.js';
import { builtinTask } from './task.js';

type Part = 'tasks' | 'vars' | 'defaults' | 'handlers' | 'meta';

export interface RoleUse {
  readonly name: string;
  readonly at: Position;
  /** Entry files other than main. */
  readonly from: Partial<Record<Part, string>>;
  readonly dynamic: boolean;
  readonly public: boolean;
  /** Whether it runs though it has run with the same parameters. If this does not say, the role's meta does. */
  readonly repeat?: boolean;
  readonly validate: boolean;
  /** The `vars` of a `roles:` entry, which beat the role's own. */
  readonly vars?: readonly Layer[];
  /** What tells this use from another of the same role. */
  readonly parameters?: string;
}

const META_KEYWORDS = [
  'dependencies',
  'allow_duplicates',
  'templating',
  'galaxy_info',
  'argument_specs',
  'collections',
];

/** One entry of a play's `roles` or of a role's `dependencies`. */
export function readRoleEntry(
  node: Node,
  parent: Settings,
  context: LoadContext,
  isPublic: boolean,
): Block | undefined {
  const entries = node.kind === 'scalar' ? new Map([['role', { keyAt: node.at, value: node }]]) : undefined;
  const fields = Fields.of(
    entries ? { kind: 'map', entries, at: node.at } : node,
    'a role',
    parent.dialect,
    context.loader,
  );
  if (!fields) return undefined;
  const { problems } = fields;
  const named = fields.definition('role') ?? fields.definition('name');
  if (!named?.at) {
    problems.error('this entry names no role', node.at, 'Write "role: NAME".');
    return undefined;
  }
  const { raw, at } = named;
  // As in Ansible, any other key is a parameter. One that is nearly a keyword is far more likely a slip.
  const extra = new Map([...fields.node.entries].filter(([key]) => key !== 'role' && !STEP_KEYWORDS.includes(key)));
  for (const [key, { keyAt }] of extra) {
    const near = didYouMean(key, STEP_KEYWORDS);
    const fix = `${near} A parameter of that name goes under "vars".`;
    if (near)
      problems.add({
        severity: parent.dialect === 'jinja' ? 'warning' : 'error',
        message: `a role has no keyword "${key}"`,
        at: keyAt,
        fix,
      });
  }
  const params = problems.attempt(() =>
    context.loader.layer(`parameters of role ${written(raw)}`, { ...fields.node, entries: extra }, parent.dialect),
  );
  const { settings, throttle } = liftThrottle(inherit(parent, fields, context.library), parent);
  const within = {
    ...settings,
    vars: parent.vars,
    params: params && extra.size > 0 ? [...parent.params, params] : parent.params,
  };
  const identity = [...fields.node.entries].filter(([key]) => !['role', 'name', 'id', 'needs'].includes(key));
  const block = problems.attempt(() => {
    const use = {
      name: toText(context.renderNow(raw, parent, at)),
      at,
      from: {},
      dynamic: false,
      public: isPublic,
      validate: true,
      vars: settings.vars.slice(parent.vars.length),
      parameters: JSON.stringify(identity.map(([key, entry]) => [key, toValue(entry.value)])),
    };
    return loadRole(use, within, context);
  });
  const head = readHead(fields, block?.settings ?? within);
  return { ...(block ?? group('block', at, within, [])), ...head, name: block?.name, throttle };
}

export function loadRole(asked: RoleUse, parent: Settings, outer: LoadContext): Block {
  const use = throughAliases(asked, outer);
  if (Array.isArray(use)) {
    const within = { ...parent, vars: [...parent.vars, ...(asked.vars ?? [])] };
    return { ...group('import', asked.at, within, outer.readSteps(use, within, outer)), name: asked.name };
  }
  const { loader } = outer;
  const path = findRole(use, parent, outer);
  const name = basename(path);
  const around = collectionAround(path);
  const frame = `${path}#${use.from.tasks ?? 'main'}`;
  const importsFrom = use.dynamic ? outer.stack.length : outer.importsFrom;
  if (outer.stack.slice(importsFrom).includes(frame)) {
    throw inputError(
      `roles depend on each other in a circle: ${[...parent.roles.map((role) => role.name), name].join(' -> ')}`,
      use.at,
    );
  }
  const context = {
    ...outer,
    stack: [...outer.stack, frame],
    importsFrom,
    onHandler: undefined,
    amongHandlers: undefined,
  };
  context.library.addBeside(path);

  const metaFile = partFile(path, 'meta', use);
  const metaNode = metaFile === undefined ? undefined : loader.yaml(metaFile, use.at);
  const meta =
    metaNode && !isEmpty(metaNode) ? Fields.of(metaNode, "a role's meta", parent.dialect, loader) : undefined;
  meta?.allow(META_KEYWORDS);
  const dialect =
    meta?.choice('templating', ['handlebars', 'jinja']) ??
    (meta?.has('galaxy_info') || around.length > 0 ? 'jinja' : parent.dialect);
  const layers = (part: 'defaults' | 'vars'): Layer[] => {
    const file = partFile(path, part, use);
    return file === undefined ? [] : loader.varsPath(`${part} of role ${name}`, file, dialect);
  };
  const alone: Role = {
    name,
    path,
    collection: around[0],
    defaults: [...(isBundled(path) ? [extension().defaults] : []), ...layers('defaults')],
    vars: layers('vars'),
  };
  const collections = meta ? collectionsOf(meta, { collections: around }) : around;
  const enter = (role: Role): Settings => ({
    ...parent,
    dialect,
    collections,
    roles: [...parent.roles, role],
    defaults: [...parent.defaults, ...role.defaults],
    roleVars: [...parent.roleVars, ...role.vars, ...(use.vars ?? [])],
    searchPath: [path, join(path, 'tasks'), ...parent.searchPath],
  });
  const dependencies = (meta?.list('dependencies') ?? []).flatMap(
    (node) => readRoleEntry(node, enter(alone), context, false) ?? [],
  );
  const needed = dependencies.flatMap((block) => (block.origin === 'role' ? (block.settings.roles.at(-1) ?? []) : []));
  const role: Role = {
    ...alone,
    dependencies: needed.flatMap((each) => [each.name, ...(each.dependencies ?? [])]),
    defaults: [...needed.flatMap((each) => each.defaults), ...alone.defaults],
    vars: [...needed.flatMap((each) => each.vars), ...alone.vars],
  };
  if (use.public) context.publicRoles.push(role);
  const settings = enter(role);

  loadHandlers(partFile(path, 'handlers', use), use.at, settings, context);
  const tasksFile = partFile(path, 'tasks', use);
  if (tasksFile === undefined) warnOfNoTasks(path, use, context);
  const tasks = group(
    'section',
    use.at,
    settings,
    tasksFile === undefined ? [] : context.readStepsFile(tasksFile, use.at, settings, context),
  );
  const validation = use.validate ? argumentCheck(path, meta, use, settings, context) : [];
  const once = !(use.repeat ?? meta?.flag('allow_duplicates'));
  return {
    ...group('role', use.at, settings, [...dependencies, ...validation, tasks]),
    name,
    onceKey: once || parent.dialect === 'jinja' ? `${frame}${use.parameters ?? '[]'}` : undefined,
    repeats: !once,
  };
}

/** A role may be there only to bring these. */
const PLUGIN_FOLDERS = ['library', 'action_plugins', 'filter_plugins', 'test_plugins', 'lookup_plugins'];

function findRole(use: RoleUse, parent: Settings, context: LoadContext): string {
  const folders = [...context.roleFolders, ...parent.roles.map((role) => dirname(role.path))];
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  const parts = [
    'tasks',
    'defaults',
    'vars',
    'handlers',
    'meta',
    ...(parent.dialect === 'jinja' ? PLUGIN_FOLDERS : []),
  ];
  const collections = context.library.borrowed?.collections;
  const found = [
    ...pathsInCollections(collections, 'roles', use.name, parent.collections),
    ...folders.map((folder) => resolve(folder, use.name)),
  ].find((path) => parts.some((part) => isFolder(join(path, part))));
  const bundled = join(packageRoot, 'roles', use.name);
  if (found !== undefined && found !== bundled && isBundled(use.at.file) && isFolder(bundled)) {
    context.loader.problems.warn(
      `${found} is used instead of the bundled role "${use.name}"`,
      use.at,
      'Rename it if that is not meant.',
    );
  }
  if (found !== undefined) return found;
  requireCollection(collections, use.name, use.at);
  const near = didYouMean(
    use.name,
    folders
      .filter(isFolder)
      .flatMap((folder) => readdirSync(folder))
      .filter((name) => name !== use.name),
  );
  throw inputError(`there is no role "${use.name}"`, use.at, near ?? `Looked in: ${[...new Set(folders)].join(', ')}`);
}

/** A role may be there only for its variables, handlers or dependencies. One with misnamed tasks is a slip. */
function warnOfNoTasks(path: string, use: RoleUse, { loader }: LoadContext): void {
  const files = statPath(join(path, 'tasks'))?.isDirectory() ? listFolder(join(path, 'tasks')) : [];
  const near = files.find((file) => /^main\b/i.test(file));
  const givesMore = ['defaults', 'vars', 'handlers', 'meta', ...PLUGIN_FOLDERS].some((part) =>
    existsSync(join(path, part)),
  );
  if (near === undefined && givesMore) return;
  const fix = near ? `Rename tasks/${near}.` : 'Add one, or name another file with tasks_from.';
  loader.problems.warn(`the role ${use.name} has no tasks/main.yaml, so it runs no task`, use.at, fix);
}

/** A role's main file of one kind, or the one asked for instead, which must then exist. */
function partFile(path: string, part: Part, use: RoleUse): string | undefined {
  const asked = use.from[part];
  const found = withExtension(join(path, part, asked ?? 'main'), use.at);
  if (found !== undefined || asked === undefined || asked === 'main') return found;
  throw inputError(`role ${use.name} has no ${part}/${asked}`, use.at, `Looked in: ${join(path, part)}`);
}

function withExtension(stem: string, at: Position): string | undefined {
  const [found, second] = ['.yml', '.yaml', '.json'].map((extension) => stem + extension).filter(existsSync);
  if (second !== undefined)
    throw inputError(`both ${found} and ${second} exist`, at, 'Keep one, so that neither is ignored.');
  return found ?? (existsSync(stem) ? stem : undefined);
}

function loadHandlers(file: string | undefined, at: Position, settings: Settings, context: LoadContext): void {
  if (file === undefined) return;
  const found: Handler[] = [];
  context.readStepsFile(
    file,
    at,
    { ...settings, when: [], notify: [] },
    {
      ...context,
      amongHandlers: 'list',
      onHandler: (handler) => found.push({ ...handler, included: context.importsFrom > 0 }),
    },
  );
  context.handlers.push(...found);
}

function argumentCheck(
  path: string,
  meta: Fields | undefined,
  use: RoleUse,
  settings: Settings,
  context: LoadContext,
): Step[] {
  const file = withExtension(join(path, 'meta', 'argument_specs'), use.at);
  const root = file === undefined ? meta?.node : context.loader.yaml(file, use.at);
  const entry = (use.from.tasks ?? 'main').replace(/\.ya?ml$/, '');
  const inside = (dict: Dict, key: string): Dict => {
    const value = own(dict, key);
    return isDict(value) ? value : {};
  };
  const all = root && toValue(root);
  const options = ['argument_specs', entry, 'options'].reduce(inside, isDict(all) ? all : {});
  if (!root || Object.keys(options).length === 0) return [];
  const always = { ...settings, notify: [], tags: [...settings.tags, 'always'] };
  return [
    builtinTask(
      'validate_argument_spec',
      `Check the arguments of ${entry}`,
      {
        argument_spec: options,
        validate_args_context: { type: 'role', name: basename(path), argument_spec_name: entry, path },
      },
      root.at,
      always,
      context,
    ),
  ];
}
