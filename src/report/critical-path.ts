import type { TaskEvent } from '../run/events.js';

/**
 * The chain of tasks that set the length of the run, first to last: the task that ended last, the one whose end let
 * that start, and so on. It is read from the times, so it also sees waits for `-f`, `throttle` and other hosts.
 * `tasks` are in the order that they ended.
 */
export function criticalPath<T extends TaskEvent>(tasks: readonly T[]): T[] {
  const path: T[] = [];
  let start = Number.POSITIVE_INFINITY;
  for (const task of tasks.toReversed()) {
    if (task.startMs + task.durationMs > start) continue;
    path.push(task);
    start = task.startMs;
  }
  return path.reverse().filter(({ status, durationMs }) => status !== 'skipped' && durationMs > 0);
}
