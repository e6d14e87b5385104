import type { Readable, Writable } from 'node:stream';
import type { Prompt } from './connection.js';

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

export type Dial = (signal: AbortSignal) => Promise<Link>;
