import { oneLine } from '../document/safe-text.js';
import type { RecapEvent, TaskEvent } from '../run/events.js';
import type { Paint } from './paint.js';
import { conclusion, duration, groupBy, hostList, hostsWith, isFailure, STATUSES, taskTitle } from './words.js';

const SLOWEST_SHOWN = 5;
const SLOW_MS = 100;
const ROW_EACH_UP_TO = 20;

/** The command that runs the playbook again on these hosts, or on the same ones as before. */
export type RetryCommand = (hosts?: readonly string[]) => string;

export function retryLine(recap: RecapEvent, command: RetryCommand): string | undefined {
  const hosts = new Set([...hostsWith(recap, 'failed'), ...hostsWith(recap, 'unreachable'), ...recap.unfinished]);
  if (hosts.size === 0) return undefined;
  return oneLine(command(hosts.size === Object.keys(recap.hosts).length ? undefined : [...hosts]));
}

/** Keeps the little that the end of the text report needs, so that a long run holds no results in memory. */
export class Recap {
  private readonly slowest = new Map<number, { title: string; host: string; ms: number }>();
  private readonly failures: { title: string; host: string }[] = [];

  note(event: TaskEvent): void {
    const { step, host, durationMs: ms } = event;
    if (ms >= SLOW_MS && ms > (this.slowest.get(step)?.ms ?? 0))
      this.slowest.set(step, { title: taskTitle(event), host, ms });
    if (isFailure(event)) this.failures.push({ title: taskTitle(event), host });
  }

  lines(recap: RecapEvent, command: RetryCommand, paint: Paint): string[] {
    const section = (heading: string, rows: readonly string[]): string[] =>
      rows.length > 0 ? ['', paint('strong', heading), ...rows.map((row) => `  ${row}`)] : [];
    const slowest = [...this.slowest.values()].sort((a, b) => b.ms - a.ms).slice(0, SLOWEST_SHOWN);
    const failures = groupBy(this.failures, ({ title }) => title).map(
      (group) => `${group[0].title}  ${paint('quiet', `(${hostList(group.map(({ host }) => host))})`)}`,
    );
    const retry = retryLine(recap, command);
    return [
      '',
      `${paint('strong', 'RECAP')}    ${conclusion(recap)}`,
      ...hostRows(recap, paint),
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

function hostRows(recap: RecapEvent, paint: Paint): string[] {
  const unfinished = new Set(recap.unfinished);
  const all = Object.entries(recap.hosts);
  const digits = String(all.reduce((most, [, counts]) => Math.max(most, ...Object.values(counts)), 0)).length;
  const rows = all.map(([host, counts]) => {
    const cells = STATUSES.map((status) =>
      paint(counts[status] > 0 ? status : 'quiet', `${status}=${String(counts[status]).padEnd(digits)}`),
    );
    for (const allowed of ['ignored', 'rescued'] as const) {
      const count = recap.stats[host]?.[allowed];
      if (count) cells.push(paint(allowed, `${allowed}=${count}`));
    }
    if (unfinished.has(host)) cells.push(paint('warning', 'not finished'));
    return { host, cells: cells.join('  ').trimEnd() };
  });
  const groups = groupBy(rows, ({ host, cells }) => (rows.length > ROW_EACH_UP_TO ? cells : host));
  const names = groups.map((group) => hostList(group.map(({ host }) => host)));
  const width = names.reduce((most, { length }) => (length <= 40 ? Math.max(most, length) : most), 0);
  return groups.map(([{ cells }], index) => `  ${names[index]?.padEnd(width)}  ${cells}`);
}
