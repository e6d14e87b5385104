import { builtinModules } from '../modules/index.js';
import type { Module } from '../modules/module.js';
import { extension } from './extension.js';

/** Modules by each of their names. Those of the bundled roles are taken in when a name is none of the others'. */
export class ModuleTable {
  private readonly modules = new Map<string, Module>();
  private isWhole = false;

  constructor() {
    this.takeIn(builtinModules);
  }

  get(name: string): Module | undefined {
    return this.modules.get(name) ?? this.whole().get(name);
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  keys(): Iterable<string> {
    return this.whole().keys();
  }

  set(name: string, module: Module): void {
    this.modules.set(name, module);
  }

  private whole(): ReadonlyMap<string, Module> {
    if (!this.isWhole) this.takeIn(extension().modules);
    this.isWhole = true;
    return this.modules;
  }

  private takeIn(modules: readonly Module[]): void {
    for (const module of modules) {
      const names = [module.name, ...(module.aliases ?? [])];
      for (const name of names.flatMap((each) => (each.includes('.') ? each : [each, `ansible.builtin.${each}`])))
        if (!this.modules.has(name)) this.modules.set(name, module);
    }
  }
}
