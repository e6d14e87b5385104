import { EXIT } from '../run/options.js';

/** How long the second signal leaves for ending remote commands. Hosts also end them when the connection drops. */
const GRACE_MS = 500;

/** The first Ctrl-C or SIGTERM lets running tasks end. The second ends them. */
export function watchSignals(): { interrupt: AbortSignal; abort: AbortSignal } {
  const interrupt = new AbortController();
  const abort = new AbortController();
  const onSignal = (): void => {
    if (!interrupt.signal.aborted) {
      process.stderr.write(
        '\nInterrupted: nothing new starts, and running tasks may end. Interrupt again to stop them.\n',
      );
      interrupt.abort(new Error('the run was interrupted'));
      return;
    }
    abort.abort(new Error('the run was stopped'));
    setTimeout(() => process.exit(EXIT.interrupted), GRACE_MS).unref();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
  return { interrupt: interrupt.signal, abort: abort.signal };
}
