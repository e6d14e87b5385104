import { oneLine, shorten } from '../document/safe-text.js';
import type { Activity, OpenStep, Work } from './activity.js';
import type { Paint } from './paint.js';
import { duration, hostList, STATUSES, taskTitle } from './words.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_ROWS = 14;
const HOST_ROWS = 4;
const BAR = 20;

/** The rows under the log on a terminal. There are never more than fit, however many hosts there are. */
export function liveRows(activity: Activity, size: { columns: number; rows: number }, paint: Paint): string[] {
  const now = activity.now();
  const spinner = SPINNER.charAt(Math.floor(now / 100) % SPINNER.length);
  const open = [...activity.steps.values()].filter(({ running }) => running.size > 0);
  const room = Math.min(MAX_ROWS, size.rows - 4);
  const rows: string[] = [];
  for (const [index, step] of open.entries()) {
    if (rows.length >= room - 1 && index < open.length - 1) {
      rows.push(paint('quiet', `  and ${open.length - index} more tasks`));
      break;
    }
    const spare = Math.min(HOST_ROWS, room - rows.length - (open.length - index));
    rows.push(stepRow(step, spinner, now, size.columns, paint), ...hostRows(step, spare, paint));
  }
  const counts = STATUSES.filter((status) => activity.counts[status] > 0).map((status) =>
    paint(status, `${activity.counts[status]} ${status}`),
  );
  return [...rows, [paint('strong', duration(now - activity.since)), ...counts].join('  ')];
}

function stepRow(
  { identity, running, done, since }: OpenStep,
  spinner: string,
  now: number,
  columns: number,
  paint: Paint,
): string {
  const figures = `${duration(now - since)}${done > 0 ? `  ${done} done` : ''}`;
  const title = shorten(taskTitle(identity), Math.max(12, columns - figures.length - 24));
  const room = columns - title.length - figures.length - 7;
  const names = hostList([...running.keys()]);
  const hosts = names.length <= room ? names : shorten(`${running.size} running: ${names}`, room);
  return `${paint('running', spinner)} ${title}  ${paint('quiet', figures)}  ${hosts}`;
}

function hostRows({ running }: OpenStep, room: number, paint: Paint): string[] {
  const busy = [...running].filter(([, work]) => work.transfer ?? work.retry);
  if (room <= 0 || busy.length === 0) return [];
  const shown = busy.length <= room ? busy : busy.slice(0, room - 1);
  const rest = busy.slice(shown.length).map(([, work]) => work);
  const rows = shown.map(([host, work]): [string, string] => [shorten(oneLine(host), 24), state([work], paint)]);
  if (rest.length > 0) rows.push([`${rest.length} more`, state(rest, paint)]);
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows.map(([name, text]) => `    ${name.padEnd(width)}  ${text}`);
}

function state(works: readonly Work[], paint: Paint): string {
  const sum = (key: 'sent' | 'total'): number => works.reduce((all, { transfer }) => all + (transfer?.[key] ?? 0), 0);
  const retry = works[0]?.retry;
  if (sum('total') === 0) return retry ? paint('retrying', `try ${retry.attempt + 1} of ${retry.attempts}`) : '';
  const share = Math.min(1, sum('sent') / sum('total'));
  const filled = Math.round(share * BAR);
  const mebibytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);
  const bar = paint('running', '█'.repeat(filled)) + paint('quiet', '░'.repeat(BAR - filled));
  return `${bar} ${String(Math.floor(share * 100)).padStart(3)}%  ${mebibytes(sum('sent'))} of ${mebibytes(sum('total'))} MiB`;
}
