import type { RunEvent } from '../run/events.js';

/** One object per line. Events that only animate a terminal are left out. */
export function jsonReport(write: (text: string) => void): (event: RunEvent) => void {
  return (event) => {
    if (event.type !== 'start' && event.type !== 'progress') write(`${JSON.stringify(event)}\n`);
  };
}
