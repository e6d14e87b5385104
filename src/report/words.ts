import { oneLine } from '../document/safe-text.js';
import { counted } from '../document/words.js';
import type { Counts, RecapEvent, Status, TaskEvent, TaskIdentity } from '../run/events.js';

export { counted, type Group, groupBy, hostList } from '../document/words.js';

export const STATUSES: readonly Status[] = ['ok', 'changed', 'skipped', 'failed', 'unreachable'];

export function duration(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const pad = (part: number): string => String(part % 60).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m${pad(seconds)}s` : `${Math.floor(minutes / 60)}h${pad(minutes)}m`;
}

export function taskTitle({ role, task }: Pick<TaskIdentity, 'role' | 'task'>): string {
  return oneLine(role === null ? task : `${role}: ${task}`);
}

/** What a task's outcome is called. A failure that the playbook allows for has a word of its own. */
export function verdict({ status, ignored, rescued }: TaskEvent): Status | 'ignored' | 'rescued' {
  if (ignored) return 'ignored';
  return rescued ? 'rescued' : status;
}

export function isFailure(event: TaskEvent): boolean {
  return verdict(event) === 'failed' || verdict(event) === 'unreachable';
}

export function hostsWith(recap: RecapEvent, status: Status): string[] {
  return Object.entries<Counts>(recap.hosts).flatMap(([host, counts]) => (counts[status] > 0 ? [host] : []));
}

/** The run in one sentence. */
export function conclusion(recap: RecapEvent): string {
  const all = Object.keys(recap.hosts).length;
  const part = (count: number, what: string): string[] => (count > 0 ? [`${count} ${what}`] : []);
  const parts = [
    ...part(hostsWith(recap, 'failed').length, 'failed'),
    ...part(hostsWith(recap, 'unreachable').length, 'unreachable'),
    ...part(recap.unfinished.length, 'not finished'),
    ...part(hostsWith(recap, 'changed').length, recap.check ? 'would change' : 'changed'),
  ];
  const calm = recap.check ? 'nothing would change' : 'nothing changed';
  const how = recap.interrupted ? 'Interrupted after' : `${recap.check ? 'Checked' : 'Ran'} in`;
  return `${how} ${duration(recap.durationMs)} on ${counted(all, 'host')}: ${parts.join(', ') || calm}.`;
}

/** Text without its host's name or any IPv4 address, so that hosts that say the same of themselves compare equal. */
export function impersonal(text: string, host: string): string {
  return text.replace(/\b\d{1,3}(?:\.\d{1,3}){3}\b/g, '\0').replaceAll(host, '\0');
}
