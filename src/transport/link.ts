import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Prompt, UnreachableError } from './connection.js';

/** What a connection needs from the program around it. */
export interface Services {
  readonly prompt?: Prompt | undefined;
  /** Connections with one tag belong to one run and host. */
  readonly tag?: string;
  warn(message: string): void;
}

/** One process on the host. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles when the process has exited or the link is gone, whoever still holds its output. */
  readonly exited: Promise<void>;
  /** Lets go of the streams. Settles when the host has room for another channel. */
  close(): Promise<void>;
}

/** One login to a host. */
export interface Link {
  readonly user: string;
  /** Why the link ended, once it has. It is set before any channel reports the end. */
  readonly lost: string | undefined;
  /** Starts `sh -c command`. Gives undefined if the host allows no more channels on this login. */
  open(command: string): Promise<Channel | undefined>;
  close(): void;
}

/** What an SSH server is asked to run for `open(command)`. It goes through the user's login shell. */
export function loginCommand(command: string): string {
  return `exec /bin/sh -c '${command}'`;
}

/** What came of asking for a channel and a command once. `full` is a refused channel, `refused` a refused command. */
export type Opening = Channel | 'full' | 'refused';

const PAUSES_MS = [10, 50, 250, 500];

/**
 * `open` for an SSH server, where one refusal proves nothing. sshd frees a closed channel only after the packets that
 * came with the close. Dropbear before 2025 closes a channel that has no command yet whenever another's process ends.
 */
export async function openPatiently(
  link: Link,
  place: string,
  ask: () => Promise<Opening>,
): Promise<Channel | undefined> {
  for (let refusals = 0; ; refusals++) {
    let opening = await ask();
    if (opening === 'full') opening = await ask();
    if (typeof opening !== 'string') return opening;
    if (link.lost !== undefined) throw new UnreachableError(link.lost);
    if (opening === 'full') return undefined;
    if (refusals === PAUSES_MS.length) throw new UnreachableError(`${place} refuses to run commands`);
    await sleep(PAUSES_MS[refusals]);
  }
}

export type Dial = (signal: AbortSignal) => Promise<Link>;
