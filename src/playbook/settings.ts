import type { Dialect } from '../template/template.js';
import { Deferred, type Definition } from '../vars/layer.js';
import { readArgumentDefaults } from './action.js';
import { collectionAround } from './collections.js';
import type { Expected, Fields } from './fields.js';
import { isStatic, itemsOf } from './fields.js';
import { Inheriting } from './inheriting.js';
import type { Library } from './library.js';
import type { OptionName, Settings, StepHead } from './model.js';

/** The keywords that hold one value, where the innermost wins. */
export const OPTIONS: Readonly<Record<OptionName, Expected>> = {
  any_errors_fatal: { type: 'bool' },
  become: { type: 'bool' },
  become_method: { type: 'str', choices: ['sudo', 'ansible.builtin.sudo'] },
  become_user: { type: 'str' },
  check_mode: { type: 'bool' },
  connection: {
    type: 'str',
    choices: ['ssh', 'openssh', 'ssh2', 'local', 'smart', 'paramiko', 'ansible.builtin.ssh', 'ansible.builtin.local'],
  },
  delegate_facts: { type: 'bool' },
  delegate_to: { type: 'str' },
  diff: { type: 'bool' },
  ignore_errors: { type: 'bool' },
  ignore_unreachable: { type: 'bool' },
  no_log: { type: 'bool' },
  port: { type: 'int' },
  remote_user: { type: 'str' },
  run_once: { type: 'bool' },
  throttle: { type: 'int' },
  timeout: { type: 'float' },
};

const GROUP = 'group/';

const OPTION_NAMES = Object.keys(OPTIONS) as OptionName[];

/** What a play, role, block or task may pass down. */
export const INHERITED_KEYWORDS: readonly string[] = [
  ...OPTION_NAMES,
  ...['tags', 'vars', 'environment', 'env', 'module_defaults', 'collections'],
];

export const STEP_KEYWORDS: readonly string[] = [
  ...INHERITED_KEYWORDS,
  'name',
  'id',
  'needs',
  'when',
  'skip_reason',
  'notify',
];

export function rootSettings(folder: string, dialect: Dialect): Settings {
  return {
    when: [],
    tags: [],
    hostTags: [],
    options: {},
    notify: [],
    environment: [],
    env: [],
    moduleDefaults: new Map(),
    groupDefaults: new Map(),
    defaults: [],
    roleVars: [],
    vars: [],
    params: [],
    roles: [],
    searchPath: [folder],
    collections: [],
    dialect,
  };
}

/** The parent's settings with the keywords of `fields` laid on top. */
export function inherit(parent: Settings, fields: Fields, library: Library): Settings {
  const reason = fields.definition('skip_reason')?.raw;
  const when = (fields.conditions('when') ?? []).map((test) => ({ test, reason, inRole: parent.roles.length > 0 }));
  if (reason !== undefined && !fields.has('when')) {
    fields.problems.error(
      '"skip_reason" explains a "when", and there is none here',
      fields.entry('skip_reason')?.keyAt,
    );
  }
  const options = { ...parent.options };
  for (const name of OPTION_NAMES) {
    const definition = fields.definition(name, OPTIONS[name]);
    if (!definition) continue;
    const { raw, at } = definition;
    const inherited = fields.dialect === 'jinja' ? parent.options[name] : undefined;
    options[name] = inherited && raw instanceof Deferred ? { raw: new Inheriting(raw, inherited.raw), at } : definition;
  }
  const tagNodes = itemsOf(fields.get('tags')).map((node) => ({ node, raw: fields.rawOf(node) }));
  const tags = tagNodes
    .flatMap(({ node, raw }) => (isStatic(raw) ? fields.references('tags', node) : []))
    .flatMap(({ name }) => name.split(',').map((tag) => tag.trim()));
  const hostTags = tagNodes.map(({ raw }) => raw).filter((raw) => !isStatic(raw));
  const notify = itemsOf(fields.get('notify')).map((node) => ({ topics: fields.rawOf(node), at: node.at }));
  const environment = itemsOf(fields.get('environment')).map((node) => ({ raw: fields.rawOf(node), at: node.at }));
  const env: Definition | undefined = fields.definition('env');
  const collections = collectionsOf(fields, parent);
  return {
    ...parent,
    options,
    collections,
    when: extend(parent.when, when),
    tags: extend(parent.tags, tags),
    hostTags: extend(parent.hostTags, hostTags),
    notify: fields.has('notify') ? notify : parent.notify,
    environment: extend(parent.environment, environment),
    env: extend(parent.env, env ? [env] : []),
    ...moduleDefaults(parent, fields, library, collections),
    vars: extend(parent.vars, fields.layers('vars', `vars of ${fields.what}`)),
  };
}

/** Its own `collections` replace the inherited ones, but for the one that its file is part of. */
export function collectionsOf(fields: Fields, parent: Pick<Settings, 'collections'>): readonly string[] {
  const nodes = itemsOf(fields.get('collections'));
  if (nodes.length === 0) return parent.collections;
  return [
    ...collectionAround(fields.node.at.file),
    ...nodes.flatMap((node) => (node.kind === 'scalar' ? node.text : [])),
  ];
}

/** For what holds other steps, whose `throttle` limits it as a whole instead of each task in it. */
export function liftThrottle(settings: Settings, parent: Settings): { settings: Settings; throttle?: Definition } {
  const { throttle } = settings.options;
  if (throttle === parent.options.throttle) return { settings };
  const { throttle: _, ...others } = settings.options;
  const inherited = parent.options.throttle;
  return { settings: { ...settings, options: inherited ? { ...others, throttle: inherited } : others }, throttle };
}

export function readHead(fields: Fields, settings: Settings): StepHead {
  const ids = fields.references('id');
  if (ids.length > 1) fields.problems.error('a step has one "id"', ids[1]?.at);
  return {
    name: fields.definition('name')?.raw,
    at: fields.node.at,
    id: ids[0],
    needs: fields.has('needs') ? fields.references('needs') : undefined,
    settings,
  };
}

function extend<T>(parent: readonly T[], own: readonly T[]): readonly T[] {
  return own.length === 0 ? parent : [...parent, ...own];
}

function moduleDefaults(
  parent: Settings,
  fields: Fields,
  library: Library,
  collections: readonly string[],
): Pick<Settings, 'moduleDefaults' | 'groupDefaults'> | undefined {
  const nodes = itemsOf(fields.get('module_defaults'));
  if (nodes.length === 0) return undefined;
  const { problems, dialect } = fields;
  const ofModules = new Map(parent.moduleDefaults);
  const ofGroups = new Map(parent.groupDefaults);
  for (const node of nodes) {
    if (node.kind !== 'map') {
      problems.error('"module_defaults" must map module names to their arguments', node.at);
      continue;
    }
    for (const [name, { keyAt, value }] of node.entries) {
      if (name.startsWith(GROUP)) {
        const group = problems.attempt(() => library.requireGroup(name.slice(GROUP.length), keyAt));
        const raw = readArgumentDefaults(fields, { name, args: {}, open: true }, value);
        if (group) ofGroups.set(group.name, { modules: group.modules, raw });
      } else {
        const module = problems.attempt(() => library.require(name, keyAt, { collections, dialect }));
        if (!module) continue;
        const raw = readArgumentDefaults(fields, module, value);
        ofModules.set(module.name, raw);
        // As in Ansible, the defaults of a plugin that replaces a module also reach that module.
        const replaced = /^ansible\.legacy\.(.*)/.exec(module.name)?.[1];
        if (replaced) ofModules.set(replaced, raw);
      }
    }
  }
  return { moduleDefaults: ofModules, groupDefaults: ofGroups };
}
