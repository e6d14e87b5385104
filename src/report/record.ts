import type { DifferenceEvent } from '../modules/control/findings.js';
import type { NoticeEvent, OwedEvent, RecapEvent, RunEvent, TaskEvent } from '../run/events.js';
import { type RetryCommand, retryLine } from './recap.js';

export interface RecordedTask extends TaskEvent {
  readonly play: string;
}

/** A whole run, for the reports that are written when it has ended. */
export interface RunRecord {
  readonly playbook: string;
  readonly started: Date;
  readonly tasks: readonly RecordedTask[];
  readonly notes: readonly (NoticeEvent | OwedEvent)[];
  readonly differences: readonly DifferenceEvent[];
  readonly recap: RecapEvent;
  readonly retry?: string;
  /** Whether a change counts as a failure. */
  readonly failOnChange: boolean;
}

export function recorder(
  run: Pick<RunRecord, 'playbook' | 'failOnChange'> & { readonly command: RetryCommand },
  onEnd: (record: RunRecord) => void,
): (event: RunEvent) => void {
  const tasks: RecordedTask[] = [];
  const notes: (NoticeEvent | OwedEvent)[] = [];
  const differences: DifferenceEvent[] = [];
  let play = '';
  return (event) => {
    if (event.type === 'play') play = event.play;
    else if (event.type === 'task') tasks.push({ ...event, play });
    else if (event.type === 'difference') differences.push(event);
    else if ('message' in event) notes.push(event);
    else if (event.type === 'recap') {
      const started = new Date(Date.now() - event.durationMs);
      onEnd({ ...run, started, tasks, notes, differences, recap: event, retry: retryLine(event, run.command) });
    }
  };
}
