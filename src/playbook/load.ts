import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError, inputError, type Position } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import type { Value } from '../document/value.js';
import type { PlayDefaults } from '../inventory/ansible-cfg.js';
import type { Module } from '../modules/module.js';
import { UndefinedError } from '../template/compile.js';
import type { Dialect } from '../template/template.js';
import { toText } from '../template/text.js';
import type { Layer, Raw } from '../vars/layer.js';
import type { Loader } from '../vars/loader.js';
import { resolveRaw } from '../vars/resolve.js';
import type { Resolver } from '../vars/resolver.js';
import { findPlaybook, isBundled, isFile, packageRoot } from './bundled.js';
import { type Collections, collectionAround, pathsInCollections, requireCollection } from './collections.js';
import type { LoadContext } from './context.js';
import { expectList, Fields, isStatic } from './fields.js';
import { type Borrowed, Library } from './library.js';
import type { Play, Playbook, Role, Settings, Task } from './model.js';
import { checkNotifications } from './notify.js';
import { readPlay } from './play.js';
import { inherit, rootSettings } from './settings.js';
import { readSteps, readStepsFile } from './steps.js';
import { surroundingsOf } from './surroundings.js';

export interface LoadOptions {
  readonly loader: Loader;
  /** Renders the names of imports and roles, which are needed before there is a host. */
  readonly resolver: Resolver;
  readonly dialect: Dialect;
  readonly roleFolders?: readonly string[];
  readonly moduleFolders?: readonly string[];
  readonly modules?: readonly Module[];
  readonly playDefaults?: PlayDefaults;
  readonly borrowed?: Borrowed;
}

interface Loading extends LoadOptions {
  readonly library: Library;
  readonly tasks: Task[];
}

/** The full path of the playbook that the user named. */
export function locatePlaybook(
  name: string,
  collections?: Collections,
  from: string = process.cwd(),
  at?: Position,
): string {
  const file = findPlaybook(name, from);
  if (file !== undefined) return file;
  const extension = /\.ya?ml$/.exec(name)?.[0];
  const stems = pathsInCollections(collections, 'playbooks', extension ? name.slice(0, -extension.length) : name);
  const endings = extension ? [extension] : ['.yml', '.yaml'];
  const inCollection = stems.flatMap((stem) => endings.map((ending) => stem + ending)).find(isFile);
  if (inCollection !== undefined) return inCollection;
  if (!extension) requireCollection(collections, name, at);
  const bundled = readdirSync(join(packageRoot, 'playbooks')).map((each) => `playbooks/${each}`);
  const near = didYouMean(name, bundled) ?? didYouMean(`playbooks/${name}`, bundled);
  throw inputError(
    `there is no playbook "${name}"`,
    at,
    near ?? `Check the path. The bundled ones are: ${bundled.join(', ')}`,
  );
}

/** Loads all that can be known without a host. Faults go to the loader's problems, and loading goes on. */
export function loadPlaybook(file: string, options: LoadOptions): Playbook {
  const library = new Library(options.modules, options.borrowed);
  for (const folder of options.moduleFolders ?? []) library.addFolder(folder);
  const plays = readPlays(file, rootSettings(dirname(file), options.dialect), [], { ...options, library, tasks: [] });
  options.loader.recheckPlugins();
  // The handler may be in a file that could not be read.
  if (options.loader.brokenFiles.size === 0)
    for (const play of plays) checkNotifications(play, options.loader.problems);
  return { file, plays };
}

function readPlays(file: string, outer: Settings, stack: readonly string[], loading: Loading, at?: Position): Play[] {
  const { loader, library } = loading;
  const root = loader.yaml(file, at);
  if (!root) return [];
  const folder = dirname(file);
  const collections = collectionAround(folder);
  const dialect = collections.length > 0 ? 'jinja' : outer.dialect;
  const parent = { ...outer, searchPath: [folder], collections, dialect };
  library.addBeside(folder);
  const nodes = expectList(root, 'a playbook', loader.problems);
  if (nodes.length === 0 && root.kind !== 'map') {
    loader.problems.error('this playbook has no plays', root.at, 'A play starts with "- hosts: NAME".');
  }
  return nodes.flatMap((node) => {
    const fields = Fields.of(node, 'a play', parent.dialect, loader);
    if (!fields) return [];
    const importKey = ['import_playbook', 'ansible.builtin.import_playbook', 'ansible.legacy.import_playbook'].find(
      (key) => fields.has(key),
    );
    if (importKey === undefined)
      return readPlay(fields, parent, (vars) => playContext(file, vars, loading), loading.playDefaults);
    return loader.problems.attempt(() => importPlays(fields, importKey, parent, [...stack, file], loading)) ?? [];
  });
}

function importPlays(play: Fields, key: string, parent: Settings, stack: readonly string[], loading: Loading): Play[] {
  const fields = new Fields(play.node, 'import_playbook', play.dialect, play.loader);
  fields.allow([key, 'name', 'when', 'skip_reason', 'tags', 'vars']);
  const settings = inherit(parent, fields, loading.library);
  const { raw = '', at = fields.node.at } = fields.definition(key, { type: 'str' }) ?? {};
  const file = locatePlaybook(
    toText(renderNow(raw, settings, [], [], at, loading)),
    loading.borrowed?.collections,
    dirname(resolve(at.file)),
    at,
  );
  if (stack.includes(file))
    throw inputError(`playbooks import each other in a circle: ${[...stack, file].join(' -> ')}`, at);
  return readPlays(file, settings, stack, loading, at);
}

function playContext(file: string, vars: readonly Layer[], loading: Loading): LoadContext {
  const folder = dirname(file);
  const bundled = join(packageRoot, 'roles');
  const near = [join(folder, 'roles'), folder, join(folder, '..', 'roles')];
  const own = [...(loading.roleFolders ?? []), resolve('roles')];
  const publicRoles: Role[] = [];
  return {
    loader: loading.loader,
    library: loading.library,
    roleFolders: isBundled(file) ? [...own, bundled] : [...near.slice(0, 1), ...own, ...near.slice(1), bundled],
    handlers: [],
    publicRoles,
    tasks: loading.tasks,
    stack: [file],
    importsFrom: 0,
    readSteps,
    readStepsFile,
    renderNow: (raw, settings, at) => renderNow(raw, settings, vars, publicRoles, at, loading),
  };
}

function renderNow(
  raw: Raw,
  settings: Settings,
  vars: readonly Layer[],
  roles: readonly Role[],
  at: Position,
  loading: Loading,
): Value {
  if (isStatic(raw)) return raw;
  try {
    return resolveRaw(raw, loading.resolver.scope('localhost', surroundingsOf(settings, vars, roles)));
  } catch (error) {
    if (!(error instanceof UndefinedError)) throw error;
    const fix = 'This name is needed before any host is known. Set it with -e or in "vars", or use an include.';
    throw new InputError(error.diagnostics.map((diagnostic) => ({ ...diagnostic, at: diagnostic.at ?? at, fix })));
  }
}
