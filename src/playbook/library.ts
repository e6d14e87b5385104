import { existsSync, readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { inputError, type Position } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { builtinModules } from '../modules/index.js';
import type { Module } from '../modules/module.js';
import { loadUserModule } from '../modules/user.js';
import { listFolder, statPath } from '../vars/loader.js';
import type { Collections } from './collections.js';
import type { Settings } from './model.js';
import { ModuleTable } from './module-table.js';

const USER_EXTENSIONS = ['.ts', '.mts', '.js', '.mjs', '.cjs'];

export interface FoundModule {
  /** The names that the collections' routing led through. */
  readonly route: readonly string[];
  readonly module?: Module;
  /** Why there is none. It is a `guess` if the name may as well be a slip. */
  readonly obstacle?: { readonly cause: string; readonly fix?: string; readonly guess: boolean };
}

/** What the user's Ansible adds. */
export interface Borrowed {
  readonly collections: Collections;
  /** Takes in the plugins of a playbook's or a role's folder. */
  addFolder(folder: string): void;
  findModule(name: string, collections: readonly string[]): FoundModule;
  /** An action group's full name, and those of its modules. */
  findGroup(name: string, at: Position): { name: string; modules: string[] };
}

/** The modules that a playbook can name: the user's own first, then the built-in ones, then Ansible's. */
export class Library {
  private readonly modules = new ModuleTable();
  /** Files in `library/` folders by module name. Each is loaded when a task first names it. */
  private readonly files = new Map<string, string>();
  private readonly pythonNames = new Set<string>();
  private readonly actionNames = new Set<string>();
  private readonly folders = new Set<string>();
  private readonly builtin = new Set<Module | undefined>(builtinModules);

  constructor(
    extra: readonly Module[] = [],
    readonly borrowed?: Borrowed,
  ) {
    for (const module of extra)
      for (const name of [module.name, ...(module.aliases ?? [])]) this.modules.set(name, module);
  }

  /** Takes in the modules and plugins that lie beside a playbook or in a role. */
  addBeside(folder: string): void {
    this.addFolder(join(folder, 'library'));
    this.borrowed?.addFolder(folder);
    const actions = join(folder, 'action_plugins');
    if (this.borrowed && statPath(actions)?.isDirectory())
      for (const file of listFolder(actions)) if (file.endsWith('.py')) this.actionNames.add(parse(file).name);
  }

  addFolder(folder: string): void {
    if (this.folders.has(folder) || !existsSync(folder)) return;
    this.folders.add(folder);
    for (const file of readdirSync(folder)) {
      const { name, ext } = parse(file);
      if (USER_EXTENSIONS.includes(ext)) this.files.set(name, join(folder, file));
      else if ((ext === '.py' || (ext === '' && this.modules.has(name))) && this.borrowed) this.pythonNames.add(name);
    }
  }

  /** Whether the name is a module's, even of one that `require` refuses. `collections` are searched for a short one. */
  has(written: string, collections: readonly string[] = []): boolean {
    const name = plain(written);
    if (this.modules.has(name) || this.files.has(name) || this.pythonNames.has(name)) return true;
    const { module, obstacle } = this.borrow(written, collections);
    return module !== undefined || obstacle?.guess === false;
  }

  names(): string[] {
    return [...this.modules.keys(), ...this.files.keys(), ...this.pythonNames];
  }

  require(written: string, at: Position, where?: Pick<Settings, 'collections' | 'dialect'>): Module {
    const { collections = [], dialect } = where ?? {};
    const name = plain(written);
    const file = this.files.get(name);
    if (file !== undefined) {
      this.modules.set(name, loadUserModule(file, at));
      this.files.delete(name);
    }
    const own = this.modules.get(name);
    const shadow = own && this.shadowOf(written, collections);
    // In Ansible, a file in library/ replaces a module, but only an action plugin replaces what runs on the controller.
    const isOverridden = (this.pythonNames.has(name) && !own?.control) || (this.actionNames.has(name) && !steers(own));
    const replaced = dialect === 'jinja' && isOverridden && this.builtin.has(own);
    if (own && !shadow && !replaced) return own;
    const { module, obstacle } = this.borrow(shadow ?? written, collections);
    if (module) return module;
    if (obstacle && (!obstacle.guess || this.pythonNames.has(name)))
      throw inputError(`the module ${shadow ?? written} ${obstacle.cause}`, at, obstacle.fix);
    throw inputError(`there is no module "${written}"`, at, this.fixFor(written, collections));
  }

  /** Ansible's version of one of our modules, if it has one. It keeps our name, and so gets the same `module_defaults`. */
  ansiblesOwn(written: string, own: Module, collections: readonly string[]): Module | undefined {
    const found = this.builtin.has(own) ? this.borrowed?.findModule(written, collections).module : undefined;
    return found && { ...found, name: own.name };
  }

  /** The names that an action group's modules have here. */
  requireGroup(written: string, at: Position): { name: string; modules: Set<string> } {
    if (!this.borrowed) throw inputError(`there is no action group "${written}"`, at);
    const { name, modules } = this.borrowed.findGroup(written, at);
    return { name, modules: new Set(modules.map((each) => this.modules.get(each)?.name ?? each)) };
  }

  /** What to do about a name that is no module's. */
  fixFor(written: string, collections: readonly string[] = []): string {
    const { obstacle } = this.borrow(written, collections);
    const perhaps =
      obstacle && `If it is a Python module, it ${[obstacle.cause, obstacle.fix].filter(Boolean).join('. ')}`;
    const others = this.names().filter((name) => name !== plain(written));
    return didYouMean(plain(written), others) ?? [UNKNOWN_MODULE_FIX, perhaps].filter(Boolean).join(' ');
  }

  /** A searched collection's module of the same name as one of ours, unless ours is a version of that very module. */
  private shadowOf(name: string, collections: readonly string[]): string | undefined {
    if (name.includes('.')) return undefined;
    for (const collection of collections) {
      const full = `${collection}.${name}`;
      if (this.modules.has(plain(full))) return undefined;
      const folder = this.borrowed?.collections.folderOf(collection);
      if (folder && existsSync(join(folder, 'plugins', 'modules', `${name}.py`))) return full;
    }
    return undefined;
  }

  private borrow(name: string, collections: readonly string[]): Omit<FoundModule, 'route'> {
    const found = this.borrowed?.findModule(name, collections);
    if (found?.module && (found.module.name.startsWith('ansible.legacy.') || this.actionNames.has(plain(name))))
      return found;
    const own = found?.route.map((step) => this.modules.get(step)).find(Boolean);
    return own ? { module: own } : (found ?? {});
  }
}

const UNKNOWN_MODULE_FIX = 'docs/modules.md lists the modules, and docs/api.md shows how to write your own.';

/** Whether a module changes the run's own state, which a plugin in another process cannot. */
function steers(module: Module | undefined): boolean {
  return Boolean(module?.steersPlay || module?.setsVariables || module?.changesInventory);
}

function plain(name: string): string {
  return name.replace(/^ansible\.legacy\./, '');
}
