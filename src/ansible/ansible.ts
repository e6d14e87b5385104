import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inputError, type Position } from '../document/diagnostic.js';
import type { Dict, Value } from '../document/value.js';
import type { InventoryPlugins, PluginSource } from '../inventory/reader.js';
import type { Module } from '../modules/module.js';
import { installCollection, splitFullName } from '../playbook/collections.js';
import type { Borrowed, FoundModule } from '../playbook/library.js';
import { Fault } from '../template/source.js';
import type { PluginKind, Plugins, Scope } from '../template/template.js';
import { InstalledCollections } from './collections.js';
import { Helper, HelperError } from './helper.js';
import { exists, INSTALL_ANSIBLE, Installation } from './installation.js';
import { listInventory } from './inventory.js';
import { type Action, ansibleModule } from './module.js';
import { namesMentionedIn } from './plugin-names.js';
import { listenerFor } from './variables.js';

/** The build copies this folder to beside the bundle. */
const HELPER_SOURCE = fileURLToPath(new URL('helper', import.meta.url));
const PLUGIN_NAME = /^\w[\w.-]*$/;

/** What one run borrows from the user's Ansible. Python is started only for a name that tsplay does not know. */
export class Ansible implements Borrowed, Plugins, InventoryPlugins {
  readonly installation = new Installation();
  readonly collections: InstalledCollections;
  /** The folders of playbooks and roles, whose `library`, `filter_plugins` and so on Ansible reads. */
  private readonly folders = new Set<string>();
  private process?: { readonly helper: Helper; readonly folders: Set<string> };
  private readonly modules = new Map<string, Module>();
  /** Ansible only warns of a plugin's file that does not load, and only once. */
  private readonly complaints = new Map<PluginKind, string>();
  private mentioned?: Readonly<Record<'filter' | 'test', ReadonlySet<string>>>;
  private readonly answers = new Map<string, FoundModule | boolean>();

  constructor(private readonly playbookFolder: string) {
    this.collections = new InstalledCollections(playbookFolder, this.installation);
    this.folders.add(playbookFolder);
  }

  addFolder(folder: string): void {
    if (this.folders.has(folder)) return;
    this.folders.add(folder);
    this.answers.clear();
    this.mentioned = undefined;
  }

  findModule(name: string, collections: readonly string[]): FoundModule {
    return this.remembered(`module ${name} ${collections}`, () => this.lookForModule(name, collections));
  }

  findGroup(name: string, at: Position): { name: string; modules: string[] } {
    const refusal = (cause: string, fix?: string): Error => inputError(`the action group "${name}" ${cause}`, at, fix);
    if (!this.installation.python) throw refusal('needs Ansible', INSTALL_ANSIBLE);
    const missing = this.collections.missingFor(name);
    if (missing) throw refusal(`needs the collection ${missing}, which is not installed`, installCollection(missing));
    try {
      return this.helper().call('findGroup', { name });
    } catch (error) {
      throw error instanceof HelperError ? refusal(`cannot be used: ${error.message}`) : error;
    }
  }

  hasPlugin(kind: PluginKind, name: string): boolean {
    const listener = { warn: (message: string) => void this.complaints.set(kind, message) };
    return this.remembered(
      `${kind} ${name}`,
      () =>
        PLUGIN_NAME.test(name) &&
        this.installation.python !== undefined &&
        this.collections.missingFor(name) === undefined &&
        asFault(() => this.helper().call<boolean>('findPlugin', { kind, name }, listener)),
    );
  }

  replaces(kind: 'filter' | 'test', name: string): boolean {
    this.mentioned ??= { filter: this.namesIn('filter_plugins'), test: this.namesIn('test_plugins') };
    if (!this.mentioned[kind].has(name) || !this.installation.python) return false;
    return this.remembered(`own ${kind} ${name}`, () =>
      asFault(() => this.helper().call<boolean>('isReplaced', { kind, name })),
    );
  }

  whyNoPlugin(kind: PluginKind, name: string): string | undefined {
    const inCollection = splitFullName(name) !== undefined;
    const hasOwn = [...this.folders].some((folder) => exists(join(folder, `${kind}_plugins`), 'folder'));
    if (!this.installation.python)
      return inCollection || hasOwn ? `A ${kind} in Python needs Ansible. ${INSTALL_ANSIBLE}` : undefined;
    const missing = this.collections.missingFor(name);
    const complaint = this.complaints.get(kind);
    return missing ? installCollection(missing) : complaint && `Ansible said: ${complaint}`;
  }

  callPlugin(kind: PluginKind, name: string, args: readonly Value[], options: Dict, scope: Scope): Value {
    const listener = listenerFor(scope, (message) => scope.speculative || scope.warn?.(message));
    return asFault(() => this.helper().call<Value>('callPlugin', { kind, name, args, options }, listener));
  }

  listInventory(source: PluginSource): Dict {
    return listInventory(source, this.playbookFolder, this.collections);
  }

  /** Ends the Python process, if there is one. A later call starts another. */
  close(): void {
    this.process?.helper.close();
  }

  private namesIn(plugins: string): Set<string> {
    return new Set([...this.folders].flatMap((folder) => namesMentionedIn(join(folder, plugins))));
  }

  private lookForModule(name: string, collections: readonly string[]): FoundModule {
    if (!PLUGIN_NAME.test(name)) return { route: [] };
    if (!this.installation.python) {
      return { route: [], obstacle: { cause: 'needs Ansible', fix: INSTALL_ANSIBLE, guess: !splitFullName(name) } };
    }
    let found: { route: string[] } & (Action | { name?: undefined });
    try {
      found = this.helper().call('findModule', { name, collections });
    } catch (error) {
      if (!(error instanceof HelperError)) throw error;
      return { route: [], obstacle: { cause: `cannot be used: ${error.message}`, guess: !splitFullName(name) } };
    }
    const { route } = found;
    if (found.name !== undefined) {
      const { name, action, knownAs } = found;
      const module =
        this.modules.get(`${name} ${action}`) ?? ansibleModule({ name, action, knownAs }, () => this.helper());
      this.modules.set(`${name} ${action}`, module);
      return { route, module };
    }
    const routed = route.findLast((step) => splitFullName(step)) ?? name;
    const missing = [routed, ...collections.map((each) => `${each}.${name}`)]
      .map((each) => this.collections.missingFor(each))
      .find(Boolean);
    if (missing === undefined) return { route };
    const cause = `needs the collection ${missing}, which is not installed`;
    return { route, obstacle: { cause, fix: installCollection(missing), guess: !splitFullName(routed) } };
  }

  private remembered<T extends FoundModule | boolean>(key: string, find: () => T): T {
    const answer = (this.answers.get(key) as T | undefined) ?? find();
    this.answers.set(key, answer);
    return answer;
  }

  private helper(): Helper {
    if (!this.process?.helper.running) {
      const { python } = this.installation;
      if (!python) throw new HelperError(INSTALL_ANSIBLE);
      const helper = new Helper(python, HELPER_SOURCE);
      try {
        helper.call('setUp', { playbookFolder: this.playbookFolder });
      } catch (error) {
        helper.close();
        throw error;
      }
      this.process = { helper, folders: new Set() };
    }
    const { helper, folders } = this.process;
    for (const folder of this.folders) {
      if (!folders.has(folder)) helper.call('addFolder', { folder });
      folders.add(folder);
    }
    return helper;
  }
}

function asFault<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof HelperError ? new Fault(error.message) : error;
  }
}
