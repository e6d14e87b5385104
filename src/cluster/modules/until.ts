// What the modules that wait for a new process share.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, TaskFailure } from '../../modules/module.js';

const POLL_MS = 3000;
export const REQUEST_SECONDS = 30;

/** `lacking` says what is still missing, and throws if waiting will not help. Success must last for `times` polls. */
export async function until(
  context: Context,
  seconds: number,
  times: number,
  lacking: () => Promise<string | undefined>,
): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (let passed = 0; ; await sleep(POLL_MS, undefined, { signal: context.signal })) {
    const why = await lacking();
    passed = why === undefined ? passed + 1 : 0;
    if (passed >= times) return;
    if (why !== undefined && Date.now() > deadline) throw new TaskFailure(`${why}, after ${seconds} s`);
  }
}

export const timeout = { type: 'int', required: true, description: 'In seconds.' } as const;
/** One start may fail for a passing reason, such as a port that the old process still has. */
export const STARTS = 3;
