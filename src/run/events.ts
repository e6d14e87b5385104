import type { Diagnostic, Position } from '../document/diagnostic.js';
import type { Dict } from '../document/value.js';
import type { Finding } from '../modules/control/findings.js';
import type { Diff } from '../modules/module.js';

/** What a run tells its reports. Secrets are already masked. `--output json` prints these, less the hints for the text log. */
export type RunEvent =
  PlayEvent | StartEvent | TaskEvent | ProgressEvent | RetryEvent | OwedEvent | NoticeEvent | Finding | RecapEvent;

export type Status = 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable';

export interface PlayEvent {
  readonly type: 'play';
  readonly play: string;
  /** The hosts of this batch. */
  readonly hosts: readonly string[];
  /** A hint for the text log: the play has `output: brief`. */
  readonly brief?: true;
}

export interface TaskIdentity {
  readonly host: string;
  readonly task: string;
  readonly role: string | null;
  /** The same for every host that runs this step, and different for every step of the run. */
  readonly step: number;
}

export interface StartEvent extends TaskIdentity {
  readonly type: 'start';
}

export interface ItemReport {
  readonly label: string;
  readonly status: Status;
  readonly reason?: string;
  readonly result?: Dict;
}

export interface TaskEvent extends TaskIdentity {
  readonly type: 'task';
  readonly status: Status;
  /** Why it was skipped, or why it failed. */
  readonly reason?: string;
  /** A hint for the text log of a brief play: the playbook skips all of this role or play, and not only the task. */
  readonly skippedWith?: { readonly kind: 'role' | 'play'; readonly name: string };
  readonly durationMs: number;
  /** Since the run started. */
  readonly startMs: number;
  readonly module: string;
  readonly at: Position;
  readonly handler?: true;
  readonly delegate?: string;
  /** A failure that does not count, through ignore_errors or ignore_unreachable. */
  readonly ignored?: true;
  /** A failure that a `rescue` takes over. */
  readonly rescued?: true;
  /** There for a failure, for `debug`, and for everything under -v. */
  readonly result?: Dict;
  readonly items?: readonly ItemReport[];
  readonly diffs?: readonly Diff[];
  /** For a failure in the playbook itself, such as an undefined variable. */
  readonly diagnostics?: readonly Diagnostic[];
}

export interface ProgressEvent extends TaskIdentity {
  readonly type: 'progress';
  readonly sent: number;
  readonly total: number;
}

export interface RetryEvent extends TaskIdentity {
  readonly type: 'retry';
  readonly attempt: number;
  readonly attempts: number;
}

/** A handler that an earlier run notified and never finished. */
export interface OwedEvent {
  readonly type: 'owed';
  readonly host: string;
  readonly handler: string;
  readonly role: string | null;
  readonly since: string;
  /** The task whose change it is owed for. */
  readonly cause: string;
  /** `due`: this run takes it up. `unknown`: no handler in this run answers to it. */
  readonly state: 'due' | 'unknown' | 'dropped';
  readonly message: string;
}

export interface NoticeEvent {
  readonly type: 'warning' | 'notice';
  readonly message: string;
  readonly host?: string;
  readonly at?: Position;
  readonly fix?: string;
}

/** Each finished task counts under one status. Ignored and rescued failures count only in HostStats. */
export type Counts = Record<Status, number>;

export interface HostStats {
  ignored: number;
  rescued: number;
  roundTrips: number;
}

export interface RecapEvent {
  readonly type: 'recap';
  readonly hosts: Readonly<Record<string, Counts>>;
  readonly stats: Readonly<Record<string, HostStats>>;
  /** Hosts that did not fail, but were stopped before their work was done. */
  readonly unfinished: readonly string[];
  readonly interrupted: boolean;
  readonly check: boolean;
  readonly durationMs: number;
}
