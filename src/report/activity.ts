import type { Counts, RunEvent, TaskEvent, TaskIdentity } from '../run/events.js';
import { verdict } from './words.js';

export interface Work {
  readonly since: number;
  transfer?: { readonly sent: number; readonly total: number };
  retry?: { readonly attempt: number; readonly attempts: number };
}

/** One step, from when its first host starts until its lines are printed. */
export interface OpenStep {
  readonly identity: TaskIdentity;
  readonly since: number;
  readonly running: Map<string, Work>;
  /** Results that wait for the other hosts, so that those that are alike share a line. */
  readonly finished: Map<string, TaskEvent>;
  done: number;
}

/** What is going on in a run right now. */
export class Activity {
  readonly steps = new Map<number, OpenStep>();
  readonly counts: Counts = { ok: 0, changed: 0, skipped: 0, failed: 0, unreachable: 0 };
  readonly since: number;

  constructor(readonly now: () => number) {
    this.since = now();
  }

  note(event: RunEvent): void {
    if (!('step' in event)) return;
    const step = this.stepOf(event);
    const work = step.running.get(event.host);
    if (event.type === 'start') step.running.set(event.host, { since: this.now() });
    else if (event.type === 'progress' && work) work.transfer = event;
    else if (event.type === 'retry' && work) work.retry = event;
    else if (event.type === 'task') {
      step.running.delete(event.host);
      step.finished.set(event.host, event);
      step.done++;
      if (verdict(event) === event.status) this.counts[event.status]++;
    }
  }

  private stepOf(identity: TaskIdentity): OpenStep {
    let step = this.steps.get(identity.step);
    if (!step) {
      step = { identity, since: this.now(), running: new Map(), finished: new Map(), done: 0 };
      this.steps.set(identity.step, step);
    }
    return step;
  }
}
