import { sh } from '../../transport/script.js';
import { defineModule, succeeded, TaskFailure } from '../module.js';

export const ping = defineModule({
  name: 'ping',
  description: 'Checks that tsplay can log in to the host and run a shell. It sends no ICMP packet.',
  example: 'ping:',
  args: { data: { type: 'str', default: 'pong', description: 'What to answer. `crash` fails the task.' } },
  volatile: true,
  async plan({ data }, context) {
    const output = succeeded(await context.probe(sh`printf %s ${data}`), 'run a shell');
    if (data === 'crash') throw new TaskFailure('failed as "data: crash" asks');
    return { result: { changed: false, ping: output.stdout.toString() } };
  },
});
