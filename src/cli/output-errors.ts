import { writeSync } from 'node:fs';

/**
 * Output that is lost must not end a run half way, but turns an exit code of 0 into `exitCode`. A reader that goes away,
 * as `| head` does, needs no message.
 */
export function watchOutput(exitCode: number): void {
  let lost: NodeJS.ErrnoException | undefined;
  const note = (error: NodeJS.ErrnoException | null): void => {
    lost ??= error ?? undefined;
  };
  const streams = [process.stdout, process.stderr];
  for (const stream of streams) stream.on('error', note);
  process.on('exit', (code) => {
    for (const stream of streams) note(stream.errored);
    if (!lost) return;
    if (code === 0) process.exitCode = exitCode;
    if (lost.code === 'EPIPE') return;
    try {
      writeSync(2, `error: the output could not be written: ${lost.message}\n`);
    } catch {
      // Then the exit code is all that can be said.
    }
  });
}
