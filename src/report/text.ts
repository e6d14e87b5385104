import { inertInLogs } from '../document/safe-text.js';
import type { NoticeEvent, OwedEvent, RunEvent } from '../run/events.js';
import { Activity, type OpenStep } from './activity.js';
import { liveRows } from './live.js';
import { Log } from './log.js';
import { type Paint, painter } from './paint.js';
import { Recap, type RetryCommand } from './recap.js';
import { duration, taskTitle } from './words.js';

export interface TextOptions {
  write(text: string): void;
  /** The size of the terminal. Without it there is no live view. */
  readonly size?: () => { columns: number; rows: number };
  readonly color: boolean;
  readonly verbose: boolean;
  readonly retry: RetryCommand;
  readonly now?: () => number;
}

const TICK_MS = 100;
/** How long results wait for a slower host before they are printed without it. */
const PATIENCE_MS = 5000;
/** How often a log that has no live view says that a task is still running. */
const HEARTBEAT_MS = 30_000;

const ERASE = '\r\x1b[J';

/** Lines for people. All of a tenth of a second is written at once, with the live view under it on a terminal. */
export class TextReport {
  private readonly paint: Paint;
  private readonly log: Log;
  private readonly activity: Activity;
  private readonly recap = new Recap();
  private readonly notes: (NoticeEvent | OwedEvent)[] = [];
  /** When each open step last had a line. */
  private readonly spoken = new WeakMap<OpenStep, number>();
  private timer?: NodeJS.Timeout;
  private current?: number;
  /** The step that a host has skipped since the last tick. The next host may not have been given it yet. */
  private justSkipped?: number;
  private pauses = 0;
  private drawn = false;

  constructor(private readonly options: TextOptions) {
    this.paint = painter(options.color);
    this.log = new Log(this.paint, options.verbose);
    this.activity = new Activity(options.now ?? ((): number => performance.now()));
  }

  onEvent(event: RunEvent): void {
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
    if ('step' in event) {
      // A step is not over just because none of its hosts is running: more may be waiting for a slot.
      if (event.step !== this.current) this.settle();
      this.current = event.step;
      this.justSkipped = event.type === 'task' && event.status === 'skipped' ? event.step : undefined;
      const open = this.activity.steps.get(event.step);
      if (open?.finished.has(event.host)) this.print(open);
      this.activity.note(event);
      if (event.type === 'task') this.recap.note(event);
    } else if (event.type === 'play') {
      this.settle();
      this.log.play(event);
      this.recap.brief ||= event.brief === true && !this.options.verbose;
    } else if (event.type === 'recap') {
      this.finishLog();
      this.log.endPlay();
      for (const line of this.recap.lines(event, this.options.retry, this.paint)) this.log.add(line);
      this.close();
    } else if (event.type === 'answer') {
      this.finishLog();
      this.log.paragraph(event.lines);
    } else if (event.type !== 'difference') {
      this.notes.push(event);
      if (event.type === 'warning') this.recap.warn(event);
    }
  }

  /** Gives the terminal to something else, such as a question, until it is done. */
  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    if (this.pauses++ === 0) {
      this.settle();
      this.draw([]);
    }
    try {
      return await work();
    } finally {
      this.pauses--;
    }
  }

  /** Takes the live view away until the next tick, so that another line can be written where it was. */
  erase(): void {
    if (this.drawn) this.draw([]);
  }

  close(): void {
    clearInterval(this.timer);
    this.finishLog();
    this.draw([]);
  }

  private finishLog(): void {
    for (const step of this.activity.steps.values()) this.print(step);
    this.log.endSkips();
    this.settle();
  }

  /** Writes what has gathered, and draws the live view afresh. */
  tick(): void {
    if (this.pauses > 0) return;
    const { size } = this.options;
    const now = this.activity.now();
    this.settle(this.justSkipped);
    this.justSkipped = undefined;
    for (const step of this.activity.steps.values()) {
      const silent = now - (this.spoken.get(step) ?? step.since);
      if (step.finished.size > 0 && silent >= PATIENCE_MS) this.print(step);
      else if (!size && silent >= HEARTBEAT_MS) {
        this.log.entry(
          'running',
          taskTitle(step.identity),
          [...step.running.keys()],
          `for ${duration(now - step.since)}`,
        );
        this.spoken.set(step, now);
      }
    }
    this.draw(size ? liveRows(this.activity, size(), this.paint) : []);
  }

  /** Logs the steps that no host is in, and what was said meanwhile. */
  private settle(spared?: number): void {
    for (const [number, step] of this.activity.steps) {
      if (step.running.size > 0 || number === spared) continue;
      this.print(step);
      this.activity.steps.delete(number);
    }
    if (this.notes.length > 0) this.log.notes(this.notes.splice(0));
  }

  private print(step: OpenStep): void {
    const results = [...step.finished.values()];
    step.finished.clear();
    // Under `strategy: free`, a host's earlier result may still be waiting for the other hosts.
    for (const other of this.activity.steps.values()) {
      const ended = (host: string): number | undefined => {
        const result = other.finished.get(host);
        return result && result.startMs + result.durationMs;
      };
      if (results.some(({ host, startMs }) => (ended(host) ?? Number.POSITIVE_INFINITY) <= startMs)) this.print(other);
    }
    this.log.step(results);
    this.spoken.set(step, this.activity.now());
  }

  /** The cursor is left above the live view, so erasing it needs no count of rows that a resize could spoil. */
  private draw(rows: readonly string[]): void {
    const view = rows.length > 0 ? `\x1b[?7l\n${rows.join('\n')}\x1b[?7h\x1b[${rows.length}A\r` : '';
    const text = (this.drawn ? ERASE : '') + inertInLogs(this.log.take()) + view;
    this.drawn = rows.length > 0;
    if (text) this.options.write(text);
  }
}
