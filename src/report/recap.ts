import { oneLine } from '../document/safe-text.js';
import type { NoticeEvent, RecapEvent, TaskEvent } from '../run/events.js';
import type { Paint } from './paint.js';
import {
  conclusion,
  counted,
  duration,
  groupBy,
  hostList,
  hostsWith,
  impersonal,
  isFailure,
  STATUSES,
  taskTitle,
} from './words.js';

const SLOWEST_SHOWN = 5;
const SLOW_MS = 100;
const BRIEF_SLOW_MS = 10_000;
const ROW_EACH_UP_TO = 20;
const CHANGES_SHOWN = 15;

interface Row {
  readonly text: string;
  readonly hosts: readonly string[];
}

/** The command that runs the playbook again on these hosts, or on the same ones as before. */
export type RetryCommand = (hosts?: readonly string[]) => string;

export function retryLine(recap: RecapEvent, command: RetryCommand): string | undefined {
  const hosts = new Set([...hostsWith(recap, 'failed'), ...hostsWith(recap, 'unreachable'), ...recap.unfinished]);
  if (hosts.size === 0) return undefined;
  return oneLine(command(hosts.size === Object.keys(recap.hosts).length ? undefined : [...hosts]));
}

/** Keeps the little that the end of the text report needs, so that a long run holds no results in memory. */
export class Recap {
  /** Set once a play has `output: brief`. The recap then tells less of what was fine, and lists changes and warnings. */
  brief = false;
  private readonly changes = new Map<string, { role: string | null; hosts: Set<string> }>();
  private readonly warnings: NoticeEvent[] = [];
  private readonly slowest = new Map<number, { title: string; host: string; ms: number }>();
  private readonly failures: { title: string; host: string }[] = [];

  note(event: TaskEvent): void {
    const { step, host, durationMs: ms } = event;
    if (ms >= SLOW_MS && ms > (this.slowest.get(step)?.ms ?? 0))
      this.slowest.set(step, { title: taskTitle(event), host, ms });
    if (isFailure(event)) this.failures.push({ title: taskTitle(event), host });
    if (event.status !== 'changed') return;
    const change = this.changes.get(taskTitle(event)) ?? { role: event.role, hosts: new Set() };
    change.hosts.add(host);
    this.changes.set(taskTitle(event), change);
  }

  warn(warning: NoticeEvent): void {
    this.warnings.push(warning);
  }

  /** A row for each task that changed something or, where they are many, for each role. */
  private changeRows(): Row[] {
    const all = [...this.changes].map(([title, change]) => ({ title, ...change }));
    return groupBy(all, ({ title, role }) => (all.length > CHANGES_SHOWN ? (role ?? title) : title)).map((group) => ({
      text: group.length === 1 ? group[0].title : `${oneLine(group[0].role ?? '')}: ${counted(group.length, 'task')}`,
      hosts: [...new Set(group.flatMap(({ hosts }) => [...hosts]))],
    }));
  }

  /** The first line of each. The log has the rest. */
  private warningRows(): Row[] {
    const all = this.warnings.map(({ message, host }) => ({ text: oneLine(message.split('\n')[0] ?? ''), host }));
    return groupBy(all, ({ text, host }) => (host ? impersonal(text, host) : text)).map((group) => ({
      text: group[0].text + (group.some(({ text }) => text !== group[0].text) ? ', and likewise for the others' : ''),
      hosts: [...new Set(group.flatMap(({ host }) => host ?? []))],
    }));
  }

  lines(recap: RecapEvent, command: RetryCommand, paint: Paint): string[] {
    const section = (heading: string, rows: readonly string[]): string[] =>
      rows.length > 0 ? ['', paint('strong', heading), ...rows.map((row) => `  ${row}`)] : [];
    const slowest = [...this.slowest.values()]
      .filter(({ ms }) => !this.brief || ms >= BRIEF_SLOW_MS)
      .sort((a, b) => b.ms - a.ms)
      .slice(0, SLOWEST_SHOWN);
    const failures = groupBy(this.failures, ({ title }) => title).map(
      (group) => `${group[0].title}  ${paint('quiet', `(${hostList(group.map(({ host }) => host))})`)}`,
    );
    const retry = retryLine(recap, command);
    const listed = (rows: readonly Row[]): string[] =>
      rows.map(({ text, hosts }) => (hosts.length > 0 ? `${text}  ${paint('quiet', `(${hostList(hosts)})`)}` : text));
    return [
      '',
      `${paint('strong', 'RECAP')}    ${conclusion(recap)}`,
      ...hostRows(recap, paint, this.brief),
      ...section(recap.check ? 'Would change' : 'Changed', this.brief ? listed(this.changeRows()) : []),
      ...section('Warnings', this.brief ? listed(this.warningRows()) : []),
      ...section('Failed', failures),
      ...section(
        'Slowest tasks',
        slowest.map(
          ({ title, host, ms }) => `${duration(ms).padStart(6)}  ${title}  ${paint('quiet', `(${oneLine(host)})`)}`,
        ),
      ),
      ...section('To retry', retry === undefined ? [] : [retry]),
    ];
  }
}

function hostRows(recap: RecapEvent, paint: Paint, brief: boolean): string[] {
  const statuses = STATUSES.filter((status) => !brief || (status !== 'ok' && status !== 'skipped'));
  const unfinished = new Set(recap.unfinished);
  const all = Object.entries(recap.hosts);
  const digits = String(
    all.reduce((most, [, counts]) => Math.max(most, ...statuses.map((status) => counts[status])), 0),
  ).length;
  const rows = all.map(([host, counts]) => {
    const cells = statuses.map((status) =>
      paint(counts[status] > 0 ? status : 'quiet', `${status}=${String(counts[status]).padEnd(digits)}`),
    );
    for (const allowed of ['ignored', 'rescued'] as const) {
      const count = recap.stats[host]?.[allowed];
      if (count) cells.push(paint(allowed, `${allowed}=${count}`));
    }
    if (unfinished.has(host)) cells.push(paint('warning', 'not finished'));
    return { host, cells: cells.join('  ').trimEnd() };
  });
  const groups = groupBy(rows, ({ host, cells }) => (brief || rows.length > ROW_EACH_UP_TO ? cells : host));
  const names = groups.map((group) => hostList(group.map(({ host }) => host)));
  const width = names.reduce((most, { length }) => (length <= 40 ? Math.max(most, length) : most), 0);
  return groups.map(([{ cells }], index) => `  ${names[index]?.padEnd(width)}  ${cells}`);
}
