import { escapeMarkup as text } from '../../document/safe-text.js';
import type { RecordedTask } from '../record.js';
import { duration, groupBy, isFailure, taskTitle, verdict } from '../words.js';

const LANE_PIXELS = 16;
/** A task shorter than this share of the run would be less than a pixel wide. */
const VISIBLE_SHARE = 1 / 2000;

/** A row for each host. Tasks that overlap on a host get lanes of their own. */
export function timeline(
  hosts: readonly string[],
  tasks: readonly RecordedTask[],
  critical: ReadonlySet<RecordedTask>,
  totalMs: number,
): string {
  const percent = (ms: number): string => `${((100 * ms) / Math.max(1, totalMs)).toFixed(2)}%`;
  const visible = tasks.filter(
    (task) => isFailure(task) || (task.status !== 'skipped' && task.durationMs > totalMs * VISIBLE_SHARE),
  );
  const byHost = new Map(groupBy(visible, ({ host }) => host).map((group) => [group[0].host, group]));
  const rows = hosts.map((host) => {
    const laneEnds: number[] = [];
    const bars = (byHost.get(host) ?? [])
      .toSorted((a, b) => a.startMs - b.startMs)
      .map((task) => {
        const free = laneEnds.findIndex((end) => end <= task.startMs);
        const lane = free < 0 ? laneEnds.length : free;
        laneEnds[lane] = task.startMs + task.durationMs;
        const box = `left:${percent(task.startMs)};width:${percent(task.durationMs)};top:${lane * LANE_PIXELS}px`;
        const title = text(`${taskTitle(task)}, ${duration(task.durationMs)}`);
        return `<a href="#step-${task.step}" class="${verdict(task)}${critical.has(task) ? ' critical' : ''}" style="${box}" title="${title}"></a>`;
      });
    const height = Math.max(1, laneEnds.length) * LANE_PIXELS;
    return `<span>${text(host)}</span><div class="lanes" style="height:${height}px">${bars.join('')}</div>`;
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => `<span>${duration(totalMs * share)}</span>`).join('');
  return `<div class="timeline"><span></span><div class="axis quiet">${ticks}</div>\n${rows.join('\n')}</div>`;
}
