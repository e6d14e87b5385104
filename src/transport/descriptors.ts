import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** How many more files and sockets this process may open. An SSH host takes one, or three with a process of its own. */
export function availableDescriptors(): number {
  const limit = Number(softLimit());
  return Number.isNaN(limit) ? Number.POSITIVE_INFINITY : limit - readdirSync('/dev/fd').length;
}

function softLimit(): string | undefined {
  try {
    return /^Max open files\s+(\S+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  } catch {
    return execFileSync('/bin/sh', ['-c', 'ulimit -n'], { encoding: 'utf8' });
  }
}
