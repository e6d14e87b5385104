import { sh } from '../../transport/script.js';
import { defineModule, TaskFailure } from '../module.js';
import { keepTrying, knock, pause, secondsSince } from './patience.js';

export const waitForConnection = defineModule({
  name: 'wait_for_connection',
  description: 'Waits until tsplay can log in to the host and run something. It is skipped under --check.',
  example: 'wait_for_connection: { timeout: 300 }',
  args: {
    timeout: { type: 'int', default: 600, description: 'Seconds until it fails, after `delay`.' },
    delay: { type: 'int', default: 0, description: 'Seconds to wait before the first try.' },
    sleep: { type: 'int', default: 1, description: 'The most seconds between tries.' },
    connect_timeout: { type: 'int', default: 5, description: 'Seconds to allow the first try. Later ones get longer.' },
  },
  plan(args, { check, signal }) {
    if (check) return { result: { changed: false, skipped: true, msg: 'nothing is waited for under --check' } };
    return {
      result: { changed: false },
      async apply(host) {
        const start = Date.now();
        await pause(args.delay, signal);
        let why = '';
        let tries = 0;
        const reached = await keepTrying(
          async () => {
            // A try includes logging in, which a slow host may never manage within the first limit.
            const answer = await knock(host, sh`:`, args.connect_timeout * Math.min(++tries, 6));
            if (typeof answer !== 'string') return true;
            why = answer;
            return undefined;
          },
          { deadline: Date.now() + args.timeout * 1000, every: args.sleep, signal },
        );
        const elapsed = secondsSince(start);
        if (!reached)
          throw new TaskFailure(`the host could not be reached within ${args.timeout} s: ${why}`, { elapsed });
        return { elapsed };
      },
    };
  },
});
