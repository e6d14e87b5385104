import type { RunEvent } from '../run/events.js';

/** What JSON allows as it is, but a terminal or a CI runner would act on. */
const ACTIVE = /[\x7f-\x9f\u2028\u2029]|#(?=#(?:vso|teamcity)?\[)/gi;

export function jsonLine(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value).replace(ACTIVE, escaped)}\n`;
}

/** One object per line. Events that only animate a terminal are left out, as are the hints for the text log. */
export function jsonReport(write: (text: string) => void): (event: RunEvent) => void {
  return (event) => {
    if (event.type === 'start' || event.type === 'progress') return;
    write(jsonLine({ ...event, brief: undefined, skippedWith: undefined }));
  };
}
