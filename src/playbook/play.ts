import { inputError, type Position } from '../document/diagnostic.js';
import type { MapNode, Node } from '../document/node.js';
import type { PlayDefaults } from '../inventory/ansible-cfg.js';
import { searchFile } from '../template/search.js';
import type { Layer, RawDict } from '../vars/layer.js';
import type { Loader } from '../vars/loader.js';
import type { LoadContext } from './context.js';
import { Fields, isStatic, itemsOf } from './fields.js';
import { group } from './group.js';
import type { Flush, Handler, Play, Settings, Step, VarsPrompt } from './model.js';
import { readRoleEntry } from './role.js';
import { INHERITED_KEYWORDS, inherit } from './settings.js';
import { readSteps } from './steps.js';
import { builtinTask, unsupportedKeywordFix, withoutDebugger } from './task.js';

export const PLAY_KEYWORDS: readonly string[] = [
  ...INHERITED_KEYWORDS.filter((key) => !key.startsWith('delegate_')),
  ...[
    'name',
    'hosts',
    'templating',
    'vars_files',
    'vars_prompt',
    'roles',
    'pre_tasks',
    'tasks',
    'post_tasks',
    'handlers',
  ],
  ...['gather_facts', 'gather_subset', 'gather_timeout', 'fact_path', 'strategy', 'order', 'serial'],
  ...['max_fail_percentage', 'force_handlers', 'lock', 'lock_timeout', 'shardable', 'output'],
];

const STRATEGIES = ['linear', 'free', 'host_pinned'].flatMap((name) => [name, `ansible.builtin.${name}`]);

/** `contextFor` makes the play's context once its own variables are known. */
export function readPlay(
  given: Fields,
  parent: Settings,
  contextFor: (vars: readonly Layer[]) => LoadContext,
  configured?: PlayDefaults,
): Play {
  const dialect = given.choice('templating', ['handlebars', 'jinja']) ?? parent.dialect;
  const fields = withoutDebugger(new Fields(withRemoteUser(given.node), 'a play', dialect, given.loader));
  const { at } = fields.node;
  fields.allow(PLAY_KEYWORDS, (key) =>
    key === 'when' ? 'Put it on a role, block or task.' : unsupportedKeywordFix(key),
  );
  const hosts = fields.definition('hosts');
  if (!hosts)
    fields.problems.error('this play has no "hosts"', at, 'Name a host or group, or "all". Tasks go under "tasks".');

  const varsFiles = itemsOf(fields.get('vars_files')).map((node) => readVarsFile(fields, node, parent));
  const known: Layer[] = [];
  const defaults = dialect === 'jinja' ? configured : undefined;
  const context = { ...contextFor(known), privateRoleVars: defaults?.privateRoleVars };
  const usual = Object.entries(defaults?.options ?? {}).flatMap(([name, raw]) =>
    raw === undefined ? [] : [[name, { raw }]],
  );
  const outer = { ...parent, dialect, options: { ...Object.fromEntries(usual), ...parent.options } };
  const { vars: declared, ...inherited } = inherit(outer, fields, context.library);
  // In Ansible, the vars of an import_playbook beat those of the plays that it imports.
  const vars = dialect === 'jinja' ? [...declared.slice(parent.vars.length), ...parent.vars.toReversed()] : declared;
  known.push(...vars, ...varsFiles.flatMap((entry) => ('layers' in entry ? entry.layers : [])));
  const settings: Settings = { ...inherited, vars: [] };

  const section = (name: string, body: readonly Step[]): Step => ({ ...group('section', at, settings, body), name });
  const tasks = (key: string): Step => section(key, readSteps(fields.list(key), settings, context));
  const flush = (last: boolean): Flush => ({ kind: 'flush', at, settings, last });
  const before = tasks('pre_tasks');
  const roles = fields
    .list('roles')
    .flatMap((node) => readRoleEntry(node, settings, context, !context.privateRoleVars) ?? []);
  const body = [
    before,
    flush(false),
    section('roles', roles),
    tasks('tasks'),
    flush(false),
    tasks('post_tasks'),
    flush(true),
  ];
  const handlers: Handler[] = [];
  readSteps(
    fields.list('handlers'),
    { ...settings, when: [] },
    { ...context, amongHandlers: 'list', onHandler: (handler) => handlers.push(handler) },
  );
  // Ansible learns of an included role's handlers during the play, so they come after the play's own.
  const later = context.handlers.filter(({ included }) => included && dialect === 'jinja');
  const sooner = context.handlers.splice(0).filter((handler) => !later.includes(handler));
  context.handlers.push(...sooner, ...handlers, ...later);

  const factArgs: RawDict = {};
  for (const key of ['gather_subset', 'gather_timeout', 'fact_path']) {
    const definition = fields.definition(key);
    if (definition) factArgs[key] = definition.raw;
  }
  const early = fields.rendering((raw, place) => context.renderNow(raw, settings, place));
  const strategy = early.choice('strategy', STRATEGIES) ?? defaults?.strategy ?? 'linear';
  const { run_once: _, ...options } = settings.options;
  return {
    name: fields.definition('name')?.raw,
    at,
    hosts: hosts ?? { raw: [], at },
    settings,
    vars,
    prompts: fields.list('vars_prompt').flatMap((node) => readPrompt(fields, node)),
    varsFiles,
    publicRoles: context.publicRoles,
    handlers: context.handlers,
    facts: builtinTask('setup', 'Gathering Facts', factArgs, at, { ...settings, options, tags: ['always'] }, context),
    gatherFacts: fields.definition('gather_facts', { type: 'bool' }),
    body: group('play', at, settings, body),
    strategy: strategy.endsWith('linear') ? 'linear' : 'free',
    order:
      early.choice('order', ['inventory', 'reverse_inventory', 'sorted', 'reverse_sorted', 'shuffle']) ?? 'inventory',
    serial: fields.definition('serial'),
    maxFailPercentage: fields.definition('max_fail_percentage'),
    forceHandlers: early.flag('force_handlers'),
    allowsMissingHandlers: defaults?.errorOnMissingHandler === false,
    lock: fields.definition('lock', { type: 'str' }),
    lockTimeout: fields.definition('lock_timeout', { type: 'float' }),
    shardable: fields.flag('shardable'),
    brief: early.choice('output', ['full', 'brief']) === 'brief',
  };
}

/** `user` is the old name of `remote_user`. Beside the new one, it stays and is refused. */
function withRemoteUser(node: MapNode): MapNode {
  if (node.entries.has('remote_user')) return node;
  const entries = [...node.entries].map(([key, entry]) => [key === 'user' ? 'remote_user' : key, entry] as const);
  return { ...node, entries: new Map(entries) };
}

function readVarsFile(fields: Fields, node: Node, settings: Settings): Play['varsFiles'][number] {
  const raw = fields.rawOf(node);
  if (!isStatic(raw)) return { names: { raw, at: node.at } };
  const names = [raw].flat().map(String);
  const read = (): Layer[] => loadVarsFile(names, node.at, { ...settings, dialect: fields.dialect }, fields.loader);
  return { layers: fields.problems.attempt(read) ?? [] };
}

/** Reads the first of `names` that exists. */
export function loadVarsFile(
  names: readonly string[],
  at: Position | undefined,
  settings: Settings,
  loader: Loader,
): Layer[] {
  const searches = names.map((name) => searchFile(settings.searchPath, 'vars', name));
  const file = searches.find((search) => search.found !== undefined)?.found;
  if (file !== undefined) return loader.varsPath('vars_files', file, settings.dialect);
  throw inputError(
    `there is no file "${names.join('" or "')}"`,
    at,
    `Looked for: ${searches.flatMap(({ tried }) => tried).join(', ')}`,
  );
}

function readPrompt(play: Fields, node: Node): VarsPrompt[] {
  const fields = Fields.of(node, 'a prompt', play.dialect, play.loader);
  if (!fields) return [];
  fields.allow(['name', 'prompt', 'default', 'private', 'confirm', 'unsafe']);
  if (!fields.has('name')) fields.problems.error('a prompt needs the "name" of its variable', node.at);
  const name = fields.variableName('name')?.name;
  if (name === undefined) return [];
  const secret = fields.flag('private') ?? true;
  const confirm = fields.flag('confirm') ?? false;
  const prompt = fields.text('prompt') ?? name;
  return [{ name, prompt, default: fields.definition('default')?.raw, secret, confirm, at: node.at }];
}
