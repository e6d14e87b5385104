import { spawn } from 'node:child_process';
import { userInfo } from 'node:os';
import { UnreachableError } from './connection.js';
import type { Channel, Link } from './link.js';

export function localLink(): Link {
  return { user: localUser(), lost: undefined, open, close(): void {} };
}

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that /etc/passwd does not know.
    return process.env.USER ?? String(process.getuid?.());
  }
}

function open(command: string): Promise<Channel> {
  // Its own session keeps the terminal's Ctrl-C away: the runner decides what an interrupt ends.
  const child = spawn('/bin/sh', ['-c', command], { detached: true });
  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new UnreachableError(`cannot start /bin/sh: ${error.message}`)));
    child.once('spawn', () => {
      const { stdin, stdout, stderr } = child;
      async function close(): Promise<void> {
        for (const stream of [stdin, stdout, stderr]) stream.destroy();
        child.unref();
      }
      resolve({ stdin, stdout, stderr, exited, close });
    });
  });
}
