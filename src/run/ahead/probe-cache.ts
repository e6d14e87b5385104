import type { Connection, Output, ProbeOptions } from '../../transport/connection.js';
import { atMost, onAbort } from '../../transport/deferred.js';
import type { Script } from '../../transport/script.js';
import type { Changes, Subject } from './changes.js';

/** An answer that has waited this long for its task is asked for again. */
const MAX_AGE_MS = 30_000;
/** How long a task waits behind the probe of a task that did not run, before it asks for itself. */
const PATIENCE_MS = 200;
const FIRST_REACH = 32;
const MAX_REACH = 256;
const MAX_REST = 64;

interface Early {
  readonly key: string;
  readonly subject: Subject;
  readonly output: Promise<Output | undefined>;
  readonly asked: number;
  /** The place in the log of changes when it was sent. */
  readonly place: number;
  answered: boolean;
}

/**
 * The answers to probes that were sent ahead of their tasks on one connection. A task still plans for itself when its
 * turn comes. It gets an answer only for the very same script, and only if no change since may have touched it, and no
 * other task gets that answer.
 */
export class ProbeCache {
  /** In the order that they were sent, which is the order that the host answers in. */
  private waiting: Early[] = [];
  /** Those that tasks have gone past. One that never ends would hold up the answers behind it. */
  private passedOver: Early[] = [];
  private stop = new AbortController();
  /** How many probes to send ahead. It doubles while nothing changes, and collapses when answers go to waste. */
  private width = FIRST_REACH;
  /** How often in a row answers have gone to waste, and how many tasks are still to go without looking ahead. */
  private wasted = 0;
  private rest = 0;

  constructor(
    private readonly connection: Connection,
    private readonly changes: Changes,
  ) {}

  get reach(): number {
    return this.isResting ? 0 : this.width;
  }

  get isResting(): boolean {
    return this.rest > 0;
  }

  /** Aborted when the probes that have been sent so far are no longer wanted. */
  get givenUp(): AbortSignal {
    return this.stop.signal;
  }

  /** Notes that a task needed no change, which makes it likelier that the next ones do not either. */
  converged(): void {
    if (this.rest > 0) this.rest--;
    else if (this.wasted === 0 || this.width === 0) this.width = Math.min(MAX_REACH, this.width * 2 || 1);
  }

  changed(): void {
    this.width = 0;
  }

  /** Starts a look ahead. What it returns sends a probe, unless an answer for it is waiting already. */
  sender(): (script: Script, options: ProbeOptions, subject: Subject) => void {
    this.waiting = this.waiting.filter((early) => this.isGood(early)).slice(-8 * MAX_REACH);
    const spare = new Map<string, number>();
    for (const { key } of this.waiting) spare.set(key, (spare.get(key) ?? 0) + 1);
    return (script, options, subject) => {
      const key = keyOf(script, options);
      const count = spare.get(key) ?? 0;
      if (count > 0) spare.set(key, count - 1);
      else if (!this.changes.isChanging(subject)) this.send(key, script, options, subject);
    };
  }

  /** Takes over a probe that went behind a change, when the log of changes was at `place`. */
  keep(script: Script, options: ProbeOptions, subject: Subject, place: number, output: Early['output']): void {
    this.waiting = this.waiting.filter((early) => this.isGood(early));
    this.expect(keyOf(script, options), options, subject, place, output);
  }

  /** Undefined, at once or in the end, means that the task has to ask. */
  take(script: Script, options: ProbeOptions): Promise<Output | undefined> | undefined {
    if (this.waiting.length === 0) return undefined;
    const key = keyOf(script, options);
    const index = this.waiting.findIndex((each) => each.key === key);
    const early = this.waiting[index];
    if (!early) return undefined;
    this.passedOver = [...new Set([...this.passedOver, ...this.waiting.slice(0, index)])].filter(isOpen);
    this.waiting.splice(index, 1);
    if (!this.isGood(early)) {
      this.passedOver.push(early);
      if (this.changes.since(early.place, early.subject)) this.backOff();
      return undefined;
    }
    this.wasted = Math.max(0, this.wasted - 1);
    this.passedOver = this.passedOver.filter((each) => each !== early);
    return early.answered ? early.output : this.await(early);
  }

  private async await(early: Early): Promise<Output | undefined> {
    const blocking = this.passedOver.filter(isOpen);
    if (blocking.length > 0) {
      await atMost(PATIENCE_MS, early.output);
      if (!early.answered && blocking.some(isOpen)) this.giveUp();
    }
    const output = await early.output;
    return this.changes.since(early.place, early.subject) ? undefined : output;
  }

  private send(key: string, script: Script, options: ProbeOptions, subject: Subject): void {
    const answer = this.connection.probe(script, { ...options, signal: this.givenUp, ahead: true });
    this.expect(key, options, subject, this.changes.now, answer);
  }

  private expect(key: string, options: ProbeOptions, subject: Subject, place: number, answer: Early['output']): void {
    const { stop } = this;
    const unwatch = onAbort(options.signal, () => stop.abort());
    const output = answer
      // A failure is left for the task itself to meet.
      .catch(() => undefined)
      .finally(() => {
        early.answered = true;
        unwatch();
      });
    const early: Early = { key, subject, output, asked: Date.now(), place, answered: false };
    this.waiting.push(early);
  }

  /** Ends the probes that are still running on the host. */
  private giveUp(): void {
    this.stop.abort();
    this.stop = new AbortController();
    this.waiting = this.waiting.filter(({ answered }) => answered);
    this.passedOver = [];
    this.backOff();
  }

  private backOff(): void {
    this.waiting = this.waiting.filter((early) => this.isGood(early));
    // Once is no pattern.
    if (++this.wasted === 1) return;
    this.width >>= 2;
    this.rest = Math.min(MAX_REST, 2 ** this.wasted);
  }

  private isGood({ asked, place, subject }: Early): boolean {
    return Date.now() - asked < MAX_AGE_MS && !this.changes.since(place, subject);
  }
}

function isOpen({ answered }: Early): boolean {
  return !answered;
}

function keyOf(script: Script, { become, env, cwd }: ProbeOptions): string {
  return `${become?.user}\0${cwd}\0${env ? JSON.stringify(env) : ''}\0${script.text}`;
}
