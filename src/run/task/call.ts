import { InputError, inputError } from '../../document/diagnostic.js';
import { type Dict, isDict, kindOf, OMIT, put } from '../../document/value.js';
import {
  ArgumentError,
  type ArgumentSpec,
  type Arguments,
  canonicalName,
  checkArguments,
  groupFaults,
  isArgument,
} from '../../modules/arguments.js';
import type { Controller } from '../../modules/control/controller.js';
import { type Context, type Plan, TaskFailure } from '../../modules/module.js';
import { defaultsOf } from '../../playbook/action.js';
import type { Task } from '../../playbook/model.js';
import { resolveEnv } from '../../template/env.js';
import { searchFile } from '../../template/search.js';
import { toText } from '../../template/text.js';
import type { Output, ProbeOptions } from '../../transport/connection.js';
import type { Script } from '../../transport/script.js';
import { definedEntries, resolveRaw } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import { type Change, comparablePath, type Subject } from '../ahead/changes.js';
import type { Access } from '../connections.js';
import { flagOption, numberKeyword, textOption } from '../keywords.js';
import type { PlayHost } from '../schedule/play-state.js';
import { stateFolder } from '../state-folder.js';

/** One task on one host. `sharers` are the hosts that get its facts and result: all of them, under run_once. */
export interface HostTask {
  readonly task: Task;
  readonly host: PlayHost;
  readonly sharers: readonly PlayHost[];
  /** The variables of the loops of the includes around it. */
  readonly locals: Dict;
  /** Collects what `share` was given, for the hosts that reach a run_once task later. */
  readonly learnt?: ((host: string) => void)[];
}

/** Gives a result, a fact or a variable to the hosts that share a task. */
export function share({ sharers, learnt }: HostTask, learn: (host: string) => void): void {
  for (const { name } of sharers) learn(name);
  learnt?.push(learn);
}

const DEFAULT_POLL = 15;

/** One call of a module: a task's arguments, host and environment for one item, rendered. */
export class ModuleCall {
  readonly delegate?: string;
  readonly check: boolean;
  readonly diff: boolean;
  private readonly args: Arguments<ArgumentSpec>;
  private readonly extraArgs: Dict = {};
  private reached?: Access & { readonly env?: Record<string, string> };

  constructor(
    readonly hostTask: HostTask,
    private readonly locals: Dict,
    readonly scope: HostScope,
  ) {
    const { settings, unreadable, faults = [] } = hostTask.task;
    if (unreadable) throw new InputError(faults);
    const flags = hostTask.host.run.settings;
    this.delegate = textOption(settings, 'delegate_to', scope);
    if (this.delegate === '')
      throw inputError(
        '"delegate_to" is empty',
        settings.options.delegate_to?.at,
        'Use omit to run on the host itself.',
      );
    this.check = flagOption(settings, 'check_mode', scope) ?? flags.check ?? false;
    this.diff = flagOption(settings, 'diff', scope) ?? flags.diff ?? false;
    this.args = this.renderArguments();
  }

  /** Worked out on first use, since a task that stays on the controller needs none of it. */
  get access(): Access {
    return this.reach();
  }

  options(signal: AbortSignal): ProbeOptions {
    const { become, env, cwd } = this.reach();
    return { become, env, cwd, signal };
  }

  /** Gives facts to the hosts that get them. */
  shareFacts(learn: (host: string) => void): void {
    const { settings } = this.hostTask.task;
    if (this.delegate !== undefined && flagOption(settings, 'delegate_facts', this.scope)) learn(this.delegate);
    else share(this.hostTask, learn);
  }

  /** What its probes look at. The path is left out if they may look at more than one. */
  get subject(): Subject {
    const { writes, inspectsPath, sources, runsCommand } = this.hostTask.task.module;
    const { args } = this;
    const readsSource = args.src !== undefined && (Boolean(args.remote_src) || !sources);
    const isOnePath = inspectsPath || (writes && ['content', 'edit', 'attributes'].includes(writes.kind));
    const path = isOnePath && !readsSource ? comparablePath(args[writes?.argument ?? 'path']) : undefined;
    const [mark, another] = [args.creates, args.removes].filter((each) => runsCommand && each !== undefined);
    const marked = another === undefined && !/[*?[]/.test(String(mark)) ? comparablePath(mark) : undefined;
    return { host: this.delegate ?? this.hostTask.host.name, path: path ?? marked };
  }

  /** What it may touch when it applies, or what may happen while it waits. */
  get change(): Change {
    const { task, host, sharers } = this.hostTask;
    const { writes, writesOnController, runsOnce } = task.module;
    const path = writes && !this.args.validate ? comparablePath(this.args[writes.argument]) : undefined;
    // A command that is run elsewhere, or once for all, is often there to act on other hosts.
    const isForOthers = this.delegate !== undefined || sharers.length > 1 || task.settings.options.run_once || runsOnce;
    if (writesOnController || (isForOthers && path === undefined)) return {};
    return { host: this.delegate ?? host.name, owner: host.name, path };
  }

  plan(
    probe: (script: Script) => Promise<Output>,
    signal: AbortSignal,
    warn: (message: string) => void,
  ): Plan | Promise<Plan> {
    const { task, host } = this.hostTask;
    const { scope } = this;
    const limit = numberKeyword('async', task.async, scope);
    const controller = (): Controller => this.controller();
    const target = (): HostScope => this.targetScope();
    const context: Context = {
      probe,
      scope,
      dialect: task.settings.dialect,
      check: this.check,
      diff: this.diff,
      get noLog() {
        return flagOption(task.settings, 'no_log', scope) ?? false;
      },
      get target() {
        return target();
      },
      background: limit ? { limit, poll: numberKeyword('poll', task.poll, scope) ?? DEFAULT_POLL } : undefined,
      get stateFolder() {
        return stateFolder(scope);
      },
      signal,
      findFile(folder, name) {
        const { found, tried } = searchFile(scope.searchPath, folder, name);
        if (found === undefined) throw new TaskFailure(`there is no file "${name}". Looked for: ${tried.join(', ')}`);
        return found;
      },
      decryptFile: (path) => host.run.loader.decryptFile(path),
      warn,
      get controller() {
        return controller();
      },
    };
    return task.module.plan(this.args, context);
  }

  private renderArguments(): Arguments<ArgumentSpec> {
    const { task, host } = this.hostTask;
    const { module } = task;
    const given: Dict = {};
    for (const raw of [...defaultsOf(module, task.settings), ...(task.spread ?? []), task.args]) {
      const values = resolveRaw(raw, this.scope);
      if (values === OMIT) continue;
      if (!isDict(values))
        throw inputError(`the arguments of ${module.name} must be a mapping, not ${kindOf(values)}`, task.at);
      for (const [name, value] of Object.entries(values)) {
        if (module.open && !isArgument(module.args, name)) put(this.extraArgs, name, value);
        else given[canonicalName(module.name, module.args, name)] = value;
      }
    }
    for (const [name, raw] of task.computed ?? []) {
      const value = resolveRaw(raw, this.scope);
      if (value !== OMIT) put(this.extraArgs, toText(resolveRaw(name, this.scope)), value);
    }
    for (const [name, value] of Object.entries(given)) {
      if (module.args[name]?.secret && value !== null) host.run.secrets.add(toText(value));
    }
    const [fault] = groupFaults(module, (name) => (given[name] ?? null) !== null || task.expressions.has(name));
    if (fault) throw new ArgumentError(fault);
    return checkArguments(module.name, module.args, given);
  }

  private reach(): NonNullable<ModuleCall['reached']> {
    if (this.reached) return this.reached;
    const { task, host } = this.hostTask;
    const there = this.targetScope();
    this.reached = { ...host.run.connections.access(there, task.settings, this.scope), env: this.environment() };
    return this.reached;
  }

  private targetScope(): HostScope {
    if (this.delegate === undefined) return this.scope;
    const { task, host } = this.hostTask;
    const { speculative } = this.scope;
    return host.play.scope(host, task.settings, this.locals, { host: this.delegate, speculative });
  }

  private environment(): Record<string, string> | undefined {
    const { task } = this.hostTask;
    const { environment, env } = task.settings;
    if (environment.length + env.length === 0) return undefined;
    const merged: Record<string, string> = {};
    for (const { raw, at } of environment) {
      // A play's environment often reads facts, which are not there until they are gathered.
      const rendered =
        task === this.hostTask.host.play.play.facts ? definedEntries(raw, this.scope) : resolveRaw(raw, this.scope);
      for (const values of [rendered].flat()) {
        if (values === OMIT || values === '' || values === null || values === undefined) continue;
        if (!isDict(values)) throw inputError(`"environment" must be a mapping, not ${kindOf(values)}`, at);
        for (const [name, value] of Object.entries(values)) put(merged, name, toText(value));
      }
    }
    for (const { raw } of env)
      Object.assign(
        merged,
        resolveEnv(resolveRaw(raw, this.scope), this.scope, (message) => this.scope.warn?.(message)),
      );
    for (const [name, value] of Object.entries(merged)) this.hostTask.host.run.secrets.addNamed(name, value);
    return merged;
  }

  private controller(): Controller {
    const { task, host } = this.hostTask;
    const { resolver, loader, settings, interrupt } = host.run;
    return {
      extraArgs: this.extraArgs,
      writtenArgs: task.args,
      routes: () => ({
        own: host.run.connections.access(this.scope, task.settings),
        delegate: this.delegate === undefined || this.delegate === host.name ? undefined : this.access,
        delegated: this.delegate !== undefined,
      }),
      expressions: task.expressions,
      loader,
      verbosity: settings.verbosity ?? 0,
      prompt: settings.prompt,
      interrupt,
      setVars: (level, layer) => this.shareFacts((name) => resolver.setVars(name, level, layer)),
      setFacts: (facts) => this.shareFacts((name) => resolver.setFacts(name, facts)),
      tell: (finding) => host.run.tell(finding),
      addHost: (name, groups, vars, parents) => resolver.inventory.add(name ?? host.name, groups, vars, parents),
    };
  }
}
