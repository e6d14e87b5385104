import { formatDiagnostic } from '../document/print.js';
import { oneLine, printable } from '../document/safe-text.js';
import type { NoticeEvent, OwedEvent, PlayEvent, TaskEvent } from '../run/events.js';
import { BriefPlay, type Skip } from './brief.js';
import { type Detail, detailsOf } from './details.js';
import type { Paint, Tone } from './paint.js';
import { counted, duration, type Group, groupBy, hostList, impersonal, taskTitle, verdict } from './words.js';

const MARGIN = ' '.repeat(9);
const WORTH_TIMING_MS = 1000;

/** Tasks that one host has skipped in a row, for one reason. */
interface Streak {
  readonly first: TaskEvent;
  last: TaskEvent;
  count: number;
}

/** The lasting lines of the text report. Hosts that fared alike share one. */
export class Log {
  private lines: string[] = [];
  private readonly streaks = new Map<string, Streak>();
  private started = false;
  private brief?: BriefPlay;
  /** A brief play is announced only once something happens in it. */
  private unannounced?: PlayEvent;

  constructor(
    private readonly paint: Paint,
    private readonly verbose: boolean,
  ) {}

  /** The text that has been added since the last call. */
  take(): string {
    const text = this.lines.length > 0 ? `${this.lines.join('\n')}\n` : '';
    this.lines = [];
    return text;
  }

  add(line: string): void {
    this.announce();
    this.started = true;
    this.lines.push(line);
  }

  paragraph(lines: readonly string[]): void {
    this.announce();
    if (this.started) this.add('');
    for (const line of lines) this.add(printable(line.replaceAll('\n', ' ')));
  }

  entry(word: Tone, title: string, hosts: readonly string[], aside: string = ''): void {
    const head = this.paint(word, word) + ' '.repeat(Math.max(1, MARGIN.length - word.length));
    this.add(`${head}${title}  ${this.paint('quiet', `(${hostList(hosts)})${aside && ` ${aside}`}`)}`);
  }

  play(event: PlayEvent): void {
    this.endPlay();
    this.unannounced = event;
    if (event.brief && !this.verbose) this.brief = new BriefPlay(event);
    else this.announce();
  }

  endPlay(): void {
    this.endSkips();
    const skips = this.brief?.skippedPlay() ?? [];
    if (skips.length > 0) this.unannounced = undefined;
    this.wholeSkips(skips);
    this.announce();
    this.brief = undefined;
  }

  private announce(): void {
    if (!this.unannounced) return;
    const { play, hosts } = this.unannounced;
    this.unannounced = undefined;
    if (this.started) this.add('');
    this.add(`${this.paint('strong', `PLAY     ${oneLine(play)}`)}  ${this.paint('quiet', `(${hostList(hosts)})`)}`);
  }

  /** The results of one step. */
  step(unsorted: readonly TaskEvent[]): void {
    const events = unsorted.toSorted((a, b) => a.host.length - b.host.length || (a.host < b.host ? -1 : 1));
    if (this.brief && events.some(({ status }) => status !== 'skipped')) this.announce();
    if (this.brief) this.wholeSkips(this.brief.skippedRoles(events));
    else this.followSkips(events);
    const told = events
      .filter(({ status }) => status !== 'skipped')
      .map((event) => {
        const details = detailsOf(event, this.verbose);
        return { event, details, text: details.map(({ text }) => text).join('\n') };
      })
      .filter(({ event, details }) => !this.brief || event.status !== 'ok' || details.length > 0);
    const alike = groupBy(told, ({ event, text }) => {
      const loose = !this.verbose && (event.status === 'failed' || event.status === 'unreachable');
      const own = `${event.task}\n${text}`;
      return `${verdict(event)} ${event.delegate} ${loose ? impersonal(own, event.host) : own}`;
    });
    for (const group of alike) this.results(group);
    if (this.verbose) this.endSkips();
  }

  private followSkips(events: readonly TaskEvent[]): void {
    const ended: Streak[] = [];
    for (const event of events) {
      const streak = this.streaks.get(event.host);
      if (
        streak &&
        event.status === 'skipped' &&
        event.reason === streak.first.reason &&
        event.role === streak.first.role
      ) {
        streak.last = event;
        streak.count++;
        continue;
      }
      if (streak) ended.push(streak);
      if (event.status === 'skipped') this.streaks.set(event.host, { first: event, last: event, count: 1 });
      else this.streaks.delete(event.host);
    }
    this.skips(ended);
  }

  notes(notes: readonly (NoticeEvent | OwedEvent)[]): void {
    const placeOf = (note: NoticeEvent | OwedEvent): string => (note.type === 'owed' ? '' : JSON.stringify(note.at));
    for (const group of groupBy(notes, (note) => `${note.type} ${placeOf(note)} ${note.message}`)) {
      const [note] = group;
      const hosts = group.flatMap(({ host }) => host ?? []);
      const [first = '', ...rest] = printable(note.message.trimEnd()).split('\n');
      if (hosts.length > 0) this.entry(note.type, first, hosts);
      else this.add(`${this.paint(note.type, note.type.padEnd(MARGIN.length - 1))} ${first}`);
      this.details(rest.map((text) => ({ text })));
      if (note.type === 'owed') continue;
      const { at, fix } = note;
      // A warning about a file shows the spot in it. One from a host needs only to say which task it came from.
      const [heading = '', ...excerpt] = formatDiagnostic({ severity: 'warning', message: '', at }).split('\n');
      const where = at ? [`at ${heading.replace(/: warning: $/, '')}`, ...(hosts.length > 0 ? [] : excerpt)] : [];
      this.details(where.map((text) => ({ text: printable(text), tone: 'quiet' })));
      if (fix)
        this.details(
          printable(fix)
            .split('\n')
            .map((text) => ({ text })),
        );
    }
  }

  private wholeSkips(skips: readonly Skip[]): void {
    for (const { title, hosts, why } of skips) this.entry('skipped', title, hosts, why);
  }

  endSkips(): void {
    this.skips([...this.streaks.values()]);
    this.streaks.clear();
  }

  private skips(streaks: readonly Streak[]): void {
    const keyOf = ({ first, count }: Streak): string =>
      `${first.step} ${count} ${impersonal(first.reason ?? '', first.host)}`;
    for (const group of groupBy(streaks, keyOf)) {
      const [{ first, last, count }] = group;
      const range = `${counted(count, 'task')}, "${first.task}" to "${last.task}"`;
      const title = taskTitle(count === 1 ? first : { role: first.role, task: range });
      const varies = group.some((other) => other.first.reason !== first.reason);
      const why = oneLine(first.reason ?? '') + (varies ? ', and likewise for the others' : '');
      this.entry(
        'skipped',
        title,
        group.map((streak) => streak.first.host),
        why,
      );
    }
  }

  private results(group: Group<{ event: TaskEvent; details: Detail[]; text: string }>): void {
    const [{ event, details, text }] = group;
    const slowest = group.reduce((most, each) => Math.max(most, each.event.durationMs), 0);
    const asides = [
      event.handler && 'handler',
      event.delegate !== undefined && `on ${oneLine(event.delegate)}`,
      slowest >= WORTH_TIMING_MS && duration(slowest),
    ];
    this.entry(
      verdict(event),
      taskTitle(event),
      group.map((each) => each.event.host),
      asides.filter(Boolean).join(', '),
    );
    this.details(details);
    if (group.some((other) => other.text !== text)) {
      const note = `as ${oneLine(event.host)} gave it; the others differ only in their name or an address`;
      this.details([{ text: note, tone: 'quiet' }]);
    }
  }

  private details(details: readonly Detail[]): void {
    for (const { text, tone } of details) this.add(text ? `${MARGIN}  ${this.paint(tone, text)}` : '');
  }
}
