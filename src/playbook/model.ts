import type { Diagnostic, Position } from '../document/diagnostic.js';
import type { Module } from '../modules/module.js';
import type { Dialect, Template } from '../template/template.js';
import type { Definition, Layer, Raw, RawDict } from '../vars/layer.js';

export interface Playbook {
  readonly file: string;
  readonly plays: readonly Play[];
}

export interface Play {
  readonly name?: Raw;
  readonly at: Position;
  readonly hosts: Definition;
  readonly settings: Settings;
  readonly vars: readonly Layer[];
  readonly prompts: readonly VarsPrompt[];
  /** Each entry is loaded already, or lists templated names of which the first that exists is read per host. */
  readonly varsFiles: readonly ({ readonly layers: readonly Layer[] } | { readonly names: Definition })[];
  /** The roles whose defaults and vars the whole play sees. */
  readonly publicRoles: readonly Role[];
  /** Roles' handlers, then the play's own. A role included by a templated name adds its own during the run. */
  readonly handlers: readonly Handler[];
  readonly facts: Task;
  readonly gatherFacts?: Definition;
  /** pre_tasks, roles, tasks and post_tasks, with the flushes between them. */
  readonly body: Block;
  readonly strategy: 'linear' | 'free';
  readonly order: 'inventory' | 'reverse_inventory' | 'sorted' | 'reverse_sorted' | 'shuffle';
  readonly serial?: Definition;
  readonly maxFailPercentage?: Definition;
  readonly forceHandlers?: boolean;
  /** Whether a `notify` that no handler answers is only a warning. */
  readonly allowsMissingHandlers?: boolean;
  readonly lock?: Definition;
  readonly lockTimeout?: Definition;
  /** Whether its hosts may be split over several controllers. Unless it says, its keywords decide. */
  readonly shardable?: boolean;
  /** Whether the text log leaves out the tasks that were fine or skipped. */
  readonly brief: boolean;
}

export interface VarsPrompt {
  readonly name: string;
  readonly prompt: string;
  readonly default?: Raw;
  readonly secret: boolean;
  /** It is asked twice, until both answers are the same. */
  readonly confirm: boolean;
  readonly at: Position;
}

export interface Role {
  readonly name: string;
  readonly path: string;
  /** The collection that it is part of. */
  readonly collection?: string;
  /** The names of the roles that it depends on, at any depth. */
  readonly dependencies?: readonly string[];
  /** Its dependencies' layers, then its own. */
  readonly defaults: readonly Layer[];
  readonly vars: readonly Layer[];
}

export interface Condition {
  readonly test: Template;
  /** What `skip_reason` says when the test is false. */
  readonly reason?: Raw;
  /** Whether it is written in a role, and not in a playbook. */
  readonly inRole: boolean;
}

export interface Notify {
  readonly topics: Raw;
  readonly at: Position;
}

export type OptionName =
  | 'any_errors_fatal'
  | 'become'
  | 'become_method'
  | 'become_user'
  | 'check_mode'
  | 'connection'
  | 'delegate_facts'
  | 'delegate_to'
  | 'diff'
  | 'ignore_errors'
  | 'ignore_unreachable'
  | 'no_log'
  | 'port'
  | 'remote_user'
  | 'run_once'
  | 'throttle'
  | 'timeout';

/** All that a step inherits from its play, roles and blocks, with its own keywords laid on top. */
export interface Settings {
  readonly when: readonly Condition[];
  readonly tags: readonly string[];
  /** Tags that are templates, and so may differ from host to host. */
  readonly hostTags: readonly Raw[];
  readonly options: Readonly<Partial<Record<OptionName, Definition>>>;
  readonly notify: readonly Notify[];
  readonly environment: readonly Definition[];
  readonly env: readonly Definition[];
  readonly moduleDefaults: ReadonlyMap<string, Raw>;
  /** The `module_defaults` of action groups, by the group's full name. */
  readonly groupDefaults: ReadonlyMap<string, { readonly modules: ReadonlySet<string>; readonly raw: Raw }>;
  readonly defaults: readonly Layer[];
  readonly roleVars: readonly Layer[];
  /** Block, import and task vars. */
  readonly vars: readonly Layer[];
  readonly params: readonly Layer[];
  /** The roles that the step is inside, outermost first. */
  readonly roles: readonly Role[];
  readonly searchPath: readonly string[];
  /** The collections that are searched for a module or role with a short name. */
  readonly collections: readonly string[];
  readonly dialect: Dialect;
}

export type Step = Task | Block | Include | Flush;

export interface StepHead {
  readonly name?: Raw;
  readonly at: Position;
  readonly id?: Reference;
  /** Undefined means everything before it in its list. */
  readonly needs?: readonly Reference[];
  readonly settings: Settings;
  /** In Jinja content, what is wrong with it. A host that never reaches it is not held up. */
  readonly faults?: readonly Diagnostic[];
}

export interface Reference {
  readonly name: string;
  readonly at: Position;
}

export interface Action {
  readonly module: Module;
  /** Under their main names. */
  readonly args: RawDict;
  readonly argsAt: ReadonlyMap<string, Position>;
  /** Templates that each give a whole mapping of arguments, below `args`. Later ones win. */
  readonly spread?: readonly Raw[];
  /** Arguments of an open module whose names are templates too. */
  readonly computed?: readonly (readonly [name: Raw, value: Raw])[];
  readonly expressions: ReadonlyMap<string, readonly Template[]>;
  /** The template files that it is known to render. */
  readonly templates: readonly Template[];
}

export interface Task extends StepHead, Action {
  readonly kind: 'task';
  /** Set if part of it could not be read, so that it must fail instead of running. */
  readonly unreadable?: boolean;
  readonly lacksModule?: boolean;
  /** Set if its module is one of a collection, or of an Ansible, that this machine lacks. */
  readonly notInstalled?: boolean;
  readonly loop?: Loop;
  readonly register?: Reference;
  readonly changedWhen?: readonly Template[];
  readonly failedWhen?: readonly Template[];
  readonly until?: readonly Template[];
  readonly retries?: Definition;
  readonly delay?: Definition;
  readonly async?: Definition;
  readonly poll?: Definition;
}

export interface Loop {
  readonly source: Raw;
  readonly at: Position;
  /** The lookup behind a `with_*` loop. */
  readonly lookup?: string;
  readonly variable: string;
  readonly indexVariable?: string;
  readonly label?: Raw;
  readonly pause?: Definition;
  readonly extended: boolean;
  readonly allItems: boolean;
  readonly breakWhen?: readonly Template[];
}

export interface Block extends StepHead {
  readonly kind: 'block';
  /** What made it. Ids are unique within a play, a role or an imported file. */
  readonly origin: 'play' | 'section' | 'block' | 'import' | 'role';
  readonly body: readonly Step[];
  readonly rescue: readonly Step[];
  readonly always: readonly Step[];
  /** How many hosts may be inside it at a time. */
  readonly throttle?: Definition;
  /** Blocks with the same key are one role with the same parameters, which runs once per host and play. */
  readonly onceKey?: string;
  /** For an included role: whether the rest of the play sees its variables. */
  readonly public?: boolean;
  /** Set if it runs even when one with its key has. */
  readonly repeats?: boolean;
}

export interface Include extends StepHead {
  readonly kind: 'include';
  readonly keyword: 'include_tasks' | 'include_role';
  /** The file's name, or the role's name and entry files. */
  readonly args: RawDict;
  readonly loop?: Loop;
  readonly register?: Reference;
  /** Its content, if the name is not templated. */
  readonly body?: Block;
  /** Loads the content for rendered arguments, once. Throws InputError. */
  load(args: Readonly<Record<string, string>>): Block;
}

/** Where a play runs its notified handlers by itself. */
export interface Flush extends StepHead {
  readonly kind: 'flush';
  readonly last: boolean;
}

export interface Handler {
  readonly step: Step;
  readonly listen: readonly string[];
  readonly role?: Role;
  /** Set if an include brings it. */
  readonly included?: boolean;
}
