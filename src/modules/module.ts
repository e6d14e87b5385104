import type { Dict, Value } from '../document/value.js';
import type { Dialect, Scope } from '../template/template.js';
import type { Output, RunOptions } from '../transport/connection.js';
import type { Script } from '../transport/script.js';
import type { ArgumentSpec, Arguments } from './arguments.js';
import type { Controller } from './control/controller.js';
import type { Traits } from './traits.js';

/** What a module may use while it plans. The task's `become` and environment are already applied. */
export interface Context {
  /** Runs a read-only script. Probes started together share one round trip. */
  probe(script: Script): Promise<Output>;
  readonly scope: Scope;
  /** The dialect of the task's file, for a template whose extension does not say. */
  readonly dialect: Dialect;
  /** True under `--check`. The runner then never calls `apply`, so few modules need to ask. */
  readonly check: boolean;
  /** True under `--diff`. Fetch a file's old content for a diff only then. */
  readonly diff: boolean;
  /** True under `no_log`. */
  readonly noLog: boolean;
  /** The variables of the host that the scripts run on, which under `delegate_to` are not those of `scope`. */
  readonly target: Scope;
  /** The task's `async` and `poll`, in seconds. */
  readonly background?: { readonly limit: number; readonly poll: number };
  /** A shell word for tsplay's state folder on the host, which may not exist yet. */
  readonly stateFolder: Script;
  /** Aborts when the task times out or the run is stopped. */
  readonly signal: AbortSignal;
  /** The full path of a controller file, looked for along the search path. Fails with the places it tried. */
  findFile(folder: 'files' | 'templates' | 'vars', name: string): string;
  /** The plain bytes of a controller file if it is a vault, and undefined if it is not. */
  decryptFile(path: string): Buffer | undefined;
  warn(message: string): void;
  /** The run itself, for the modules that act on it instead of on a host. */
  readonly controller: Controller;
}

/** What a module may use while it applies. */
export interface Host {
  run(script: Script, options?: Pick<RunOptions, 'stdin' | 'stdout' | 'leavesNoDaemon'>): Promise<Output>;
  /** Drops the connection, so that the next script logs in afresh. */
  reconnect(): Promise<void>;
  /** Reports how far a long transfer is. */
  progress(sent: number, total: number): void;
}

/** A task's result, as `register` sees it. `ansible_facts` in it become facts of the host. */
export interface Result {
  readonly changed?: boolean;
  readonly failed?: boolean;
  readonly skipped?: boolean;
  readonly msg?: Value;
  readonly [key: string]: Value | undefined;
}

export interface Diff {
  readonly path?: string;
  readonly before: string;
  readonly after: string;
}

export interface Plan {
  /** The result if nothing is applied. Its `changed` is what `--check` reports. */
  readonly result: Result;
  readonly diffs?: readonly Diff[];
  /** Closes the difference; left out when there is none. What it returns is laid over `result`. */
  readonly apply?: (host: Host) => Promise<Result | undefined>;
  /** Set by a module that usually replaces one file whole, if this plan writes several and may fail between them. */
  readonly piecemeal?: boolean;
  /** Set if `apply` ends the connection, as a reboot does. The run's locks stay its own for so many seconds. */
  readonly awaySeconds?: number;
  /** Runs in place of `apply` under `--check`, for a program that has a check mode of its own. It must change nothing. */
  readonly rehearse?: (host: Host) => Promise<Result | undefined>;
}

export interface Module<S extends ArgumentSpec = ArgumentSpec> extends Traits {
  readonly name: string;
  /** Other names, such as `ansible.posix.sysctl`. `ansible.builtin.NAME` always works. */
  readonly aliases?: readonly string[];
  readonly description: string;
  /** One task in YAML, for the reference. */
  readonly example: string;
  readonly args: S;
  /** The argument that takes free-form text, as in `command: ls -l`. */
  readonly freeForm?: string;
  /** Arguments of which at least one must be given, and of which at most one may be. Checked at load time too. */
  readonly oneOf?: readonly (readonly string[])[];
  readonly exclusive?: readonly (readonly string[])[];
  /** Arguments that name a controller file, with its folder, so that a missing one is found at load time. */
  sources?(args: Dict): readonly { readonly argument: string; readonly folder: 'files' | 'templates' | 'vars' }[];
  /** Set if it acts on the run through `Context.controller`. It is never planned ahead. */
  readonly control?: boolean;
  /** Set if it takes any argument besides `args`, as set_fact does. */
  readonly open?: boolean;
  /** Arguments that hold bare expressions. They are compiled with the playbook and reach it unevaluated. */
  readonly expressions?: readonly string[];
  /** Set if it honours `Context.background`. */
  readonly supportsAsync?: boolean;
  /**
   * Set if planning waits, or looks at something that changes by itself (a port, a URL, a job). Other modules are
   * planned ahead of their turn, maybe more than once, so `plan` must have no side effects.
   */
  readonly volatile?: boolean;
  /** Probes, at most one round trip when nothing differs, and decides. */
  plan(args: Arguments<S>, context: Context): Plan | Promise<Plan>;
}

export function defineModule<const S extends ArgumentSpec>(module: Module<S>): Module {
  return module as unknown as Module;
}

/** Fails the task with a message for the user. `details` join its result. */
export class TaskFailure extends Error {
  constructor(
    message: string,
    readonly details: Result = {},
  ) {
    super(message);
    this.name = 'TaskFailure';
  }
}

/** The output of a script that had to succeed. `doing` completes "could not ...". */
export function succeeded(output: Output, doing: string): Output {
  if (output.rc === 0) return output;
  const stderr = output.stderr.toString().trim();
  const cause = stderr || output.stdout.toString().trim() || `exit status ${output.rc}`;
  throw new TaskFailure(`could not ${doing}: ${cause}`, { rc: output.rc, stderr });
}
