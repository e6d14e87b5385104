import { setMaxListeners } from 'node:events';
import type { Position } from '../document/diagnostic.js';
import { DEFAULT_FORKS } from '../load/options.js';
import type { Prepared } from '../load/prepare.js';
import type { Finding } from '../modules/control/findings.js';
import type { Step } from '../playbook/model.js';
import type { Connection } from '../transport/connection.js';
import type { Loader } from '../vars/loader.js';
import type { Resolver } from '../vars/resolver.js';
import type { Secrets } from '../vars/secrets.js';
import { Changes } from './ahead/changes.js';
import { ProbeCache } from './ahead/probe-cache.js';
import { Connections } from './connections.js';
import type { Counts, HostStats, RunEvent } from './events.js';
import { Journals } from './handlers/journals.js';
import { HeldLocks } from './held-locks.js';
import type { RunSettings } from './options.js';
import { Forks } from './schedule/forks.js';

/** What a run knows about one host, across its plays. */
export interface HostRecord {
  readonly counts: Counts;
  readonly stats: HostStats;
  /** Set once it has failed or was lost. It then takes no part in later plays. */
  out?: 'failed' | 'unreachable';
  /** How many of its failures `meta: clear_host_errors` has taken out of the exit code. */
  cleared?: Pick<Counts, 'failed' | 'unreachable'>;
  /** Set once a script has run on it. */
  reached: boolean;
}

/** The state that all plays of one run share. */
export class RunState {
  readonly resolver: Resolver;
  readonly loader: Loader;
  readonly forks: Forks;
  readonly connections: Connections;
  readonly secrets: Secrets;
  readonly changes = new Changes();
  readonly locks = new HeldLocks();
  readonly journals = new Journals((message, host) => this.say('warning', message, { host }));
  readonly hosts = new Map<string, HostRecord>();
  readonly unfinished = new Set<string>();
  readonly abort: AbortSignal;
  readonly interrupt: AbortSignal;
  /** Goes up when a host leaves the run or comes back. */
  departures = 0;
  /** Set once a play has asked for its locks. */
  hasLocked = false;
  /** Set once a module has pointed out a difference that the run leaves. */
  leavesDifference = false;
  private readonly probes = new WeakMap<Connection, ProbeCache>();
  private readonly started = performance.now();
  private readonly stepNumbers = new Map<Step, number>();
  private readonly said = new Set<string>();

  constructor(
    readonly prepared: Prepared,
    readonly settings: RunSettings,
  ) {
    this.resolver = prepared.resolver;
    this.loader = prepared.resolver.loader;
    this.secrets = this.loader.secrets;
    this.forks = new Forks(settings.forks ?? prepared.config?.forks ?? DEFAULT_FORKS);
    this.connections = new Connections(settings, prepared.config, this.secrets, (message) =>
      this.say('warning', message),
    );
    this.abort = settings.abort ?? new AbortController().signal;
    this.interrupt = AbortSignal.any([this.abort, ...(settings.interrupt ? [settings.interrupt] : [])]);
    setMaxListeners(0, this.abort, this.interrupt);
  }

  /** Milliseconds since the run started. */
  now(): number {
    return Math.round(performance.now() - this.started);
  }

  host(name: string): HostRecord {
    let record = this.hosts.get(name);
    if (!record) {
      const counts = { ok: 0, changed: 0, skipped: 0, failed: 0, unreachable: 0 };
      record = {
        counts,
        stats: { ignored: 0, rescued: 0, roundTrips: 0 },
        reached: false,
      };
      this.hosts.set(name, record);
    }
    return record;
  }

  probesOf(connection: Connection): ProbeCache {
    const cache = this.probes.get(connection) ?? new ProbeCache(connection, this.changes);
    this.probes.set(connection, cache);
    return cache;
  }

  setOut(name: string, out: HostRecord['out']): void {
    this.host(name).out = out;
    this.departures++;
  }

  numberOf(step: Step): number {
    const number = this.stepNumbers.get(step) ?? this.stepNumbers.size + 1;
    this.stepNumbers.set(step, number);
    return number;
  }

  mask(text: string): string {
    return this.secrets.mask(text);
  }

  emit(event: RunEvent): void {
    this.settings.onEvent?.(event);
  }

  tell(finding: Finding): void {
    this.leavesDifference ||= finding.type === 'difference';
    this.emit(this.secrets.maskValue(finding) as Finding);
  }

  /** Says something once, however often it comes up. */
  say(type: 'warning' | 'notice', message: string, where: { host?: string; at?: Position; fix?: string } = {}): void {
    const key = `${where.host}\n${where.at?.file}:${where.at?.line}\n${message}`;
    if (this.said.has(key)) return;
    this.said.add(key);
    this.emit({ type, message: this.mask(message), ...where, fix: where.fix && this.mask(where.fix) });
  }

  /** Passes on the warnings of files that were loaded since the last call. */
  sayLoadWarnings(): void {
    for (const { severity, message, at, fix } of this.loader.problems.all.splice(0)) {
      if (severity === 'warning') this.say('warning', message, { at, fix });
    }
  }
}
