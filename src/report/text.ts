import { createTwoFilesPatch } from 'diff';
import { formatDiagnostic } from '../document/print.js';
import type { RunEvent } from '../run/events.js';

/** Plain lines, as each thing happens. */
export function textReport(write: (text: string) => void): (event: RunEvent) => void {
  const line = (text: string): void => write(`${text}\n`);
  return (event) => {
    if (event.type === 'play') line(`PLAY ${event.play}`);
    else if (event.type === 'warning' || event.type === 'notice' || event.type === 'owed') {
      line(`${event.type}: ${event.host ? `${event.host}: ` : ''}${event.message}`);
    } else if (event.type === 'task') {
      line(
        `${event.status} ${event.host}: ${event.role ? `${event.role} : ` : ''}${event.task}${event.reason ? ` (${event.reason})` : ''}`,
      );
      for (const { result } of [event, ...(event.items ?? [])]) if (result) line(`  ${JSON.stringify(result)}`);
      for (const diagnostic of event.diagnostics ?? []) line(formatDiagnostic(diagnostic));
      for (const { path = '', before, after } of event.diffs ?? [])
        write(createTwoFilesPatch(path, path, before, after));
    } else if (event.type === 'recap') {
      for (const [host, counts] of Object.entries(event.hosts)) {
        line(
          `${host}: ${Object.entries(counts)
            .map(([status, count]) => `${status}=${count}`)
            .join(' ')}`,
        );
      }
    }
  };
}
