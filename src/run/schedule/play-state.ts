import pLimit, { type LimitFunction } from 'p-limit';
import type { Dict, Value } from '../../document/value.js';
import { own } from '../../document/value.js';
import type { Play, Role, Settings, Step } from '../../playbook/model.js';
import { surroundingsOf } from '../../playbook/surroundings.js';
import type { Layer, Surroundings } from '../../vars/layer.js';
import type { HostScope } from '../../vars/resolver.js';
import type { Notifications } from '../handlers/notifications.js';
import type { RunState } from '../run-state.js';
import type { Outcome } from '../task/outcome.js';

/** One host in one play. */
export interface PlayHost {
  readonly name: string;
  readonly play: PlayState;
  readonly run: RunState;
  readonly notifications: Notifications;
  /** The play's vars and vars_files, where they differ for this host. */
  vars?: readonly Layer[];
  /** Set by `meta: end_host` and its kin. */
  ended: boolean;
  /** Roles that it left through `meta: end_role`. */
  readonly leftRoles: Set<Role>;
  readonly rolesRun: Set<string>;
  /** How often it has reached each run_once task. */
  readonly onceCounts: Map<Step, number>;
  tasksRun: number;
}

interface ScopeOptions extends Pick<Surroundings, 'speculative' | 'searchFolder'> {
  readonly host?: string;
  /** For a look ahead: the variables that may change before the step is reached. Reading one fails. */
  readonly unsettled?: ReadonlySet<string>;
}

/** How a task that ran once for all hosts ended, and what it gave each of them. */
export interface SharedOutcome {
  readonly outcome: Outcome;
  readonly learnt: readonly ((host: string) => void)[];
}

/** The state of one batch of one play. */
export class PlayState {
  readonly hosts: PlayHost[] = [];
  /** Why nothing more starts on any host, once a failure is fatal to the whole run. */
  stopped?: string;
  /** Set by `meta: end_play`: later batches do not run. */
  ended = false;
  maxFailPercentage?: number;
  /** For run_once among hosts that are not in step: the outcome of each time that a task was reached. */
  readonly onceOutcomes = new Map<Step, Promise<SharedOutcome | undefined>[]>();
  /** The hosts on which the latest task that probed found something to change. */
  readonly drifted = new Set<string>();
  private readonly throttles = new Map<Step, LimitFunction>();
  private publicRoles: readonly Role[];
  private surroundings = new WeakMap<Settings, Surroundings>();
  private active?: { readonly departures: number; readonly hosts: string[]; readonly batch: string[] };

  constructor(
    readonly run: RunState,
    readonly play: Play,
    readonly name: string,
    readonly allHosts: readonly string[],
    readonly vars: readonly Layer[],
  ) {
    this.publicRoles = play.publicRoles;
  }

  /** The queue of a throttled step, which all hosts share whatever their lockstep. */
  throttle(step: Step, width: number): LimitFunction {
    const limit = this.throttles.get(step) ?? pLimit(Math.ceil(width));
    this.throttles.set(step, limit);
    return limit;
  }

  publish(role: Role): void {
    if (this.publicRoles.includes(role)) return;
    this.publicRoles = [...this.publicRoles, role];
    this.surroundings = new WeakMap();
  }

  /** The variables that a step sees. `host` is the host's own name unless the step is delegated. */
  scope(
    host: PlayHost,
    settings: Settings,
    locals: Dict = {},
    { host: name = host.name, speculative = false, searchFolder, unsettled }: ScopeOptions = {},
  ): HostScope {
    const base = host.vars ? surroundingsOf(settings, host.vars, this.publicRoles) : this.shared(settings);
    // Each field is named, since V8 is slow to add to a spread object, and this runs for every step of every host.
    return this.run.resolver.scope(name, {
      defaults: base.defaults,
      vars: base.vars,
      params: base.params,
      searchPath: base.searchPath,
      asAnsible: base.asAnsible,
      speculative,
      searchFolder,
      warn: speculative ? undefined : (message) => this.run.say('warning', message, { host: host.name }),
      localNames: [...Object.keys(locals), ...(unsettled ?? [])],
      locals: (key) => {
        const local = own(locals, key);
        if (local === undefined && unsettled?.has(key)) throw new Error(`${key} is not known yet`);
        return local !== undefined ? local : (base.locals(key) ?? this.magic(key, host));
      },
    } satisfies Surroundings & Record<keyof Surroundings, unknown>);
  }

  /** The variables of a step's own host. first_found looks for a file where the step's module would. */
  scopeOf(host: PlayHost, step: Step, locals: Dict, unsettled?: ReadonlySet<string>): HostScope {
    const searchFolder = step.kind === 'task' ? step.module.searchFolder : undefined;
    return this.scope(host, step.settings, locals, { speculative: unsettled !== undefined, searchFolder, unsettled });
  }

  private shared(settings: Settings): Surroundings {
    const base = this.surroundings.get(settings) ?? surroundingsOf(settings, this.vars, this.publicRoles);
    this.surroundings.set(settings, base);
    return base;
  }

  private magic(name: string, host: PlayHost): Value | undefined {
    switch (name) {
      case 'ansible_play_name':
        return this.name;
      case 'ansible_play_hosts_all':
        return this.allHosts as string[];
      case 'ansible_play_hosts':
        return this.activeHosts().hosts;
      case 'ansible_play_batch':
      case 'play_hosts':
        return this.activeHosts().batch;
      case 'tsplay_owed_handlers':
        return host.notifications.owedNames();
      default:
        return undefined;
    }
  }

  private activeHosts(): { hosts: string[]; batch: string[] } {
    const { departures, hosts: records } = this.run;
    if (this.active?.departures !== departures) {
      const ended = this.play.settings.dialect === 'jinja' ? this.hosts.filter((host) => host.ended) : [];
      const left = new Set(ended.map(({ name }) => name));
      const isIn = (name: string): boolean => !records.get(name)?.out && !left.has(name);
      this.active = {
        departures,
        hosts: this.allHosts.filter(isIn),
        batch: this.hosts.map(({ name }) => name).filter(isIn),
      };
    }
    return this.active;
  }
}
