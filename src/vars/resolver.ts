import { dirname, resolve } from 'node:path';
import { InputError } from '../document/diagnostic.js';
import { lazyDict } from '../document/lazy-dict.js';
import { type Dict, isDict, OMIT, own, put, type Value } from '../document/value.js';
import { compileFile } from '../template/compile.js';
import type { JinjaOptions } from '../template/jinja/lexer.js';
import type { Dialect, Scope, Template } from '../template/template.js';
import { Chain } from './chain.js';
import { TemplatedText } from './deferred.js';
import type { Inventory } from './inventory.js';
import type { Definition, Layer, Surroundings } from './layer.js';
import type { Loader } from './loader.js';
import { isPlain, valueLayer } from './resolve.js';

/** A definition with the place in the order of precedence that it came from. */
export interface Sourced extends Definition {
  readonly origin: string;
  /** Set if the run has learnt it, and not read it from a file. */
  readonly learnt?: true;
}

export type Names = Pick<ReadonlySet<string>, 'has'>;

export interface HostScope extends Scope {
  readonly host: string;
  /** Whether the variable is defined, without rendering it. */
  has(name: string): boolean;
  /** Every definition of a variable, the winner first. A magic or loop variable has none. */
  definitions(name: string): Sourced[];
  /** Those of the names that are set, other than by the layer of that origin. It is quick if `names` is always one object. */
  setAmong(names: Names, except: string): Set<string>;
  /** Two scopes of a host whose stamps have the same items see the same definitions. One with loop variables has none. */
  stamp(): readonly unknown[] | undefined;
}

/** What a run has learnt about one host. */
interface Learnt {
  facts: Map<string, Definition>;
  gathered: boolean;
  include_vars: Map<string, Sourced>;
  set_fact: Map<string, Sourced>;
}

const HOST_MAGIC = ['inventory_hostname', 'inventory_hostname_short', 'inventory_file', 'inventory_dir', 'group_names'];
const MAX_ALIASES = 10;
const SHARED_MAGIC = ['groups', 'hostvars', 'omit', 'ansible_facts', 'ansible_inventory_sources'];

/** The one source of variables for every command and playbook, with Ansible's precedence. */
export class Resolver {
  inventory: Inventory;
  readonly loader: Loader;
  readonly extraVars: readonly Layer[];
  readonly magic: Dict;
  readonly learnt = new Map<string, Learnt>();
  readonly chain = new Chain();
  private readonly readInventory?: () => Inventory;
  private changes = 0;
  private readonly factViews = new Map<string, Dict>();
  private readonly hostvarViews = new Map<boolean, Dict>();
  private groupView?: { readonly of: unknown; readonly dict: Dict };

  constructor(inputs: {
    inventory: Inventory;
    readInventory?: () => Inventory;
    loader: Loader;
    extraVars?: readonly Layer[];
    magic?: Dict;
  }) {
    this.inventory = inputs.inventory;
    this.readInventory = inputs.readInventory;
    this.loader = inputs.loader;
    this.extraVars = inputs.extraVars ?? [];
    this.magic = inputs.magic ?? {};
  }

  /** Goes up whenever any variable may have changed. A scope drops what it cached when it does. */
  get revision(): number {
    return this.changes + this.inventory.revision;
  }

  /** Costs one small object. Make a new one when `locals` would answer differently, as for each item of a loop. */
  scope(host: string, surroundings: Surroundings = this.noSurroundings(false)): HostScope {
    return new LayeredScope(this, host, surroundings);
  }

  /** Keys are as modules return them: `ansible_os_family` is then also `ansible_facts.os_family`. */
  setFacts(host: string, facts: Dict): void {
    const learnt = this.change(host);
    for (const [name, definition] of valueLayer('facts', facts).vars) learnt.facts.set(name, definition);
    learnt.gathered ||= 'module_setup' in facts || 'ansible_system' in facts || 'ansible_os_family' in facts;
    this.factViews.delete(host);
  }

  /** Reads the inventory's sources again. If one is faulty, it throws and keeps the inventory as it was. */
  refreshInventory(): void {
    const { value: fresh, errors } = this.loader.problems.apart(() => this.readInventory?.());
    if (errors.length > 0) throw new InputError(errors);
    if (!fresh) return;
    this.inventory.handOver(fresh);
    this.changes += this.inventory.revision + 1;
    this.inventory = fresh;
    this.hostvarViews.clear();
  }

  clearFacts(host: string): void {
    const learnt = this.change(host);
    learnt.facts.clear();
    learnt.gathered = false;
    this.factViews.delete(host);
  }

  /** Whether `setup` has run on the host. */
  hasFacts(host: string): boolean {
    return this.learnt.get(host)?.gathered ?? false;
  }

  setVars(host: string, level: 'include_vars' | 'set_fact', { origin, vars }: Layer): void {
    const learnt = this.change(host)[level];
    for (const [name, { raw, at }] of vars) learnt.set(name, { raw, at, origin });
  }

  private change(host: string): Learnt {
    this.changes++;
    let learnt = this.learnt.get(host);
    if (!learnt) {
      learnt = { facts: new Map(), gathered: false, include_vars: new Map(), set_fact: new Map() };
      this.learnt.set(host, learnt);
    }
    return learnt;
  }

  magicValue(host: string, name: string, speculative: boolean): Value | undefined {
    switch (name) {
      case 'inventory_hostname':
        return host;
      case 'inventory_hostname_short':
        return /^[\d.]+$|:/.test(host) ? host : (host.split('.', 1)[0] ?? host);
      case 'inventory_file':
      case 'inventory_dir': {
        const file = this.inventory.fileOf(host);
        return file && (name === 'inventory_dir' ? dirname(file) : file);
      }
      case 'ansible_inventory_sources':
        return this.inventory.sources.map((source) => resolve(source));
      case 'group_names':
        return this.inventory.groupsOf(host) as string[];
      case 'groups':
        return this.groups();
      case 'hostvars':
        return this.hostvars(speculative);
      case 'ansible_facts':
        return this.facts(host);
      case 'omit':
        return OMIT;
      default:
        return own(this.magic, name);
    }
  }

  private groups(): Dict {
    const of = this.inventory.groups();
    if (this.groupView?.of !== of) this.groupView = { of, dict: Object.fromEntries(of) as Dict };
    return this.groupView.dict;
  }

  private facts(host: string): Dict {
    let view = this.factViews.get(host);
    if (view) return view;
    view = {};
    for (const [name, { raw }] of this.learnt.get(host)?.facts ?? []) {
      put(view, name === 'ansible_local' ? name : name.replace(/^ansible_/, ''), raw as Value);
    }
    this.factViews.set(host, view);
    return view;
  }

  /** Each host's variables as seen from outside any play: no role defaults, play vars or task vars. */
  private hostvars(speculative: boolean): Dict {
    const existing = this.hostvarViews.get(speculative);
    if (existing) return existing;
    const surroundings = this.noSurroundings(speculative);
    const hosts = new Map<string, Dict>();
    const view = lazyDict({
      has: (host) => this.inventory.has(host) || isLoopback(host),
      keys: () => this.inventory.hosts(),
      get: (host) => {
        const vars = hosts.get(host) ?? variablesOf(this.scope(host, surroundings));
        hosts.set(host, vars);
        return vars;
      },
    });
    this.hostvarViews.set(speculative, view);
    return view;
  }

  private noSurroundings(speculative: boolean): Surroundings {
    const folder = own(this.magic, 'playbook_dir');
    const searchPath = [typeof folder === 'string' ? folder : process.cwd()];
    return { defaults: [], vars: [], params: [], locals: () => undefined, searchPath, speculative };
  }
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '127.0.0.1';
}

function variablesOf(scope: HostScope): Dict {
  const shown = (name: string): boolean => name !== 'hostvars' && name !== 'omit';
  return lazyDict({
    has: (name) => shown(name) && scope.has(name),
    keys: () => [...scope.names()].filter(shown),
    get: (name) => scope.get(name),
  });
}

function findIn(layers: readonly Layer[], name: string): Definition | undefined {
  for (let index = layers.length - 1; index >= 0; index--) {
    const definition = layers[index]?.vars.get(name);
    if (definition) return definition;
  }
  return undefined;
}

const overlaps = new WeakMap<Names, WeakMap<object, { size: number; found: string[] }>>();

/** A layer that changes at all only grows. */
function overlap({ vars }: Layer, names: Names): string[] {
  const byLayer = overlaps.get(names) ?? overlaps.set(names, new WeakMap()).get(names);
  const known = byLayer?.get(vars);
  if (known?.size === vars.size) return known.found;
  const found = [...vars.keys()].filter((name) => names.has(name));
  byLayer?.set(vars, { size: vars.size, found });
  return found;
}

class LayeredScope implements HostScope {
  private cache?: Map<string, Value>;
  private revision = -1;

  constructor(
    private readonly resolver: Resolver,
    readonly host: string,
    private readonly surroundings: Surroundings,
  ) {}

  get searchPath(): readonly string[] {
    return this.surroundings.searchPath;
  }

  get speculative(): boolean {
    return this.surroundings.speculative ?? false;
  }

  get searchFolder(): Scope['searchFolder'] {
    return this.surroundings.searchFolder;
  }

  get asAnsible(): boolean | undefined {
    return this.surroundings.asAnsible;
  }

  get plugins(): Scope['plugins'] {
    return this.resolver.loader.plugins;
  }

  matchHosts(pattern: string): string[] {
    return this.resolver.inventory.match(pattern);
  }

  isVaultText(text: string): boolean {
    return this.resolver.loader.isVaultText(text);
  }

  warn(message: string): void {
    const { warn } = this.surroundings;
    if (warn) warn(message);
    else this.resolver.loader.problems.warn(message);
  }

  readTemplate(path: string, dialect: Dialect, options?: JinjaOptions): Template {
    return compileFile(path, this.readFile(path), dialect, options);
  }

  readFile(path: string): string {
    return this.resolver.loader.text(path);
  }

  get(name: string): Value | undefined {
    const given = this.given(name);
    if (given !== undefined) return given;
    const cached = this.cached(name);
    if (cached !== undefined) return cached;
    const definition = this.find(name);
    return definition ? this.render(name, name, definition) : this.implied(name);
  }

  /** As in Ansible, a localhost that no inventory declares has Ansible's own Python. `names` does not list that. */
  private implied(name: string): Value | undefined {
    if (name !== 'ansible_python_interpreter' || !this.asAnsible) return undefined;
    const isImplicit = isLoopback(this.host) && !this.resolver.inventory.has(this.host);
    return isImplicit ? this.get('ansible_playbook_python') : undefined;
  }

  private cached(path: string): Value | undefined {
    if (this.revision !== this.resolver.revision) {
      this.revision = this.resolver.revision;
      this.cache = undefined;
    }
    return this.cache?.get(path);
  }

  private render(path: string, name: string, definition: Definition): Value {
    const { raw } = definition;
    const value = typeof raw === 'object' && raw !== null ? this.resolver.chain.render(this, path, definition) : raw;
    this.resolver.loader.secrets.addNamed(name, value);
    // A view of a half-rendered mapping must not outlive that rendering.
    if (this.resolver.chain.hasViews) return value;
    this.cache ??= new Map();
    this.cache.set(path, value);
    return value;
  }

  member(name: string, key: string, aliases: number = 0): Value | undefined {
    const definition = this.given(name) === undefined ? this.find(name) : undefined;
    if (!definition || isPlain(definition.raw)) return undefined;
    const { raw, at } = definition;
    const alias = raw instanceof TemplatedText ? /^\{\{ *(\w+) *\}\}$/.exec(raw.source)?.[1] : undefined;
    if (alias) return aliases < MAX_ALIASES ? this.member(alias, key, aliases + 1) : undefined;
    // Whether a `value` is a secret depends on the `name` beside it.
    const member = isDict(raw) && key !== 'value' ? own(raw, key) : undefined;
    if (member === undefined) return undefined;
    const path = `${name}.${key}`;
    const value = this.cached(path) ?? this.render(path, key, { raw: member, at });
    return value === OMIT ? undefined : value;
  }

  has(name: string): boolean {
    return this.given(name) !== undefined || this.find(name) !== undefined;
  }

  names(): Iterable<string> {
    const magic = [...HOST_MAGIC, ...SHARED_MAGIC, ...Object.keys(this.resolver.magic)];
    const declared = this.layers().flatMap((layer) => [...layer.vars.keys()]);
    return new Set([...declared, ...magic.filter((name) => this.has(name))]);
  }

  definitions(name: string): Sourced[] {
    if (this.given(name) !== undefined) return [];
    return this.layers()
      .flatMap(({ origin, vars }) => {
        const definition = vars.get(name);
        const learnt = origin === 'facts' || origin === 'set_fact';
        return definition ? [{ origin, ...definition, ...(learnt && { learnt }) }] : [];
      })
      .reverse();
  }

  setAmong(names: Names, except: string): Set<string> {
    const found = new Set(this.surroundings.localNames?.filter((name) => names.has(name)));
    for (const layer of this.layers())
      if (layer.origin !== except) for (const name of overlap(layer, names)) found.add(name);
    return found;
  }

  stamp(): readonly unknown[] | undefined {
    const { defaults, vars, params, localNames, speculative } = this.surroundings;
    if (localNames?.length || speculative) return undefined;
    return [this.resolver.revision, ...defaults, null, ...vars, null, ...params];
  }

  private given(name: string): Value | undefined {
    const local = this.surroundings.locals(name);
    return local !== undefined ? local : this.resolver.magicValue(this.host, name, this.speculative);
  }

  /** The order of precedence, lowest first. `find` walks the same order backwards without building it. */
  private layers(): Layer[] {
    const { defaults, vars, params } = this.surroundings;
    const learnt = this.resolver.learnt.get(this.host);
    const level = (key: 'facts' | 'include_vars' | 'set_fact'): Layer[] =>
      learnt ? [{ origin: key, vars: learnt[key] }] : [];
    return [
      ...defaults,
      ...this.resolver.inventory.layers(this.host),
      ...level('facts'),
      ...vars,
      ...level('include_vars'),
      ...level('set_fact'),
      ...params,
      ...this.resolver.extraVars,
    ];
  }

  private find(name: string): Definition | undefined {
    const { resolver, surroundings } = this;
    const learnt = resolver.learnt.get(this.host);
    return (
      findIn(resolver.extraVars, name) ??
      findIn(surroundings.params, name) ??
      learnt?.set_fact.get(name) ??
      learnt?.include_vars.get(name) ??
      findIn(surroundings.vars, name) ??
      learnt?.facts.get(name) ??
      findIn(resolver.inventory.layers(this.host), name) ??
      findIn(surroundings.defaults, name)
    );
  }
}
