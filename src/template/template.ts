import type { Position } from '../document/diagnostic.js';
import type { Dict, Value } from '../document/value.js';
import type { JinjaOptions } from './jinja/lexer.js';

export type Dialect = 'handlebars' | 'jinja';

export type PluginKind = 'filter' | 'test' | 'lookup';

/** The filters, tests and lookups that are not built in. Failures are thrown as Fault. */
export interface Plugins {
  hasPlugin(kind: PluginKind, name: string): boolean;
  /** Whether a plugin beside a playbook or in a role has the name of a built-in filter or test. */
  replaces(kind: 'filter' | 'test', name: string): boolean;
  /** What to install, if that is why there is none. */
  whyNoPlugin(kind: PluginKind, name: string): string | undefined;
  callPlugin(kind: PluginKind, name: string, args: readonly Value[], options: Dict, scope: Scope): Value;
}

/** A use of a filter, test or lookup that is not built in. `fix` is for the case that no plugin has the name either. */
export interface UnknownName {
  readonly kind: PluginKind;
  readonly name: string;
  readonly at: Position;
  readonly fix?: string;
  /** Set if the template may be evaluated without calling it. */
  readonly inBranch?: boolean;
}

/** The variables that a template or condition can see. */
export interface Scope {
  /** The resolved value, or undefined if there is no such variable. Throws if its own template fails. */
  get(name: string): Value | undefined;
  /** One member of a variable that is a mapping, without rendering the others. Undefined if `get` has to be asked. */
  member?(name: string, key: string): Value | undefined;
  names(): Iterable<string>;
  /** Folders for relative files, nearest first. Each is tried with `files/` or `templates/`, then bare. */
  readonly searchPath: readonly string[];
  /** Reads a controller file as text, decrypting it if it is a vault. */
  readFile(path: string): string;
  /** Compiles a controller file. `dialect` is for one whose extension declares none. */
  readTemplate(path: string, dialect: Dialect, options?: JinjaOptions): Template;
  /** Set for the variables of Jinja content. Its expressions follow Ansible more closely than those in Handlebars. */
  readonly asAnsible?: boolean;
  /** Set while the runner looks ahead: a lookup with side effects must throw instead of running. */
  readonly speculative?: boolean;
  /** Set if a list or mapping that a template builds leaves out what is undefined, where it would fail. */
  readonly dropsUndefined?: boolean;
  warn?(message: string): void;
  /** The folder that `first_found` tries in each search folder: `vars` for include_vars, `templates` for template. */
  readonly searchFolder?: string;
  /** The inventory's hosts that match a pattern. */
  matchHosts?(pattern: string): string[];
  /** Whether a `!vault` value has given this text. */
  isVaultText?(text: string): boolean;
  readonly plugins?: Plugins;
}

/** Compiled text with `{{ }}` in it, or a compiled bare expression. Failures are thrown as InputError. */
export interface Template {
  readonly source: string;
  readonly at: Position;
  /** The top-level variable names that it reads. */
  readonly reads: ReadonlySet<string>;
  readonly unknown: readonly UnknownName[];
  /** The native value if the source is exactly one expression, and text otherwise. */
  evaluate(scope: Scope): Value;
  /** Always text, as for a template file. */
  render(scope: Scope): string;
}
