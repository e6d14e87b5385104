import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { UnreachableError } from '../connection.js';
import { unlessAborted } from '../deferred.js';
import { REASONS } from './messages.js';

/** The host hung up before the login was decided. `shed` is set if it said that it has too many connections. */
export class Dropped extends Error {
  constructor(
    message: string,
    readonly shed: boolean = false,
  ) {
    super(message);
  }
}

/** Whether this is what sshd says in place of its greeting beyond MaxStartups, up to version 9.7 or since. */
export function isShedding(greeting: string): boolean {
  return /^(Exceeded MaxStartups|Not allowed at this time)/.test(greeting);
}

/** sshd starts dropping connections when 10 have not yet logged in. */
const AT_A_SERVER = 8;
/** A ProxyCommand may lead to one bastion or to many servers, which only its drops tell. */
const BEHIND_A_COMMAND = 64;

/** Waits before each new try at a host that hung up. They are drawn from half to all of this, to spread hosts out. */
const BACKOFF_MS = [100, 200, 400, 800, 1600, 3200];
/** A server that says it is shedding load is there, so it is worth a longer wait. */
const SHED_BACKOFF_MS = [...BACKOFF_MS, 6400, 6400, 6400, 6400];

/** What several logins go through: one server, or one ProxyCommand. */
interface Door {
  readonly line: LimitFunction;
  users: number;
  admitted: number;
}

const doors = new Map<string, Door>();

export interface Destination {
  readonly place: string;
  /** As it is written, before a host's name is filled in. */
  readonly proxyCommand: string | undefined;
  /** ConnectionAttempts. */
  readonly attempts: number;
}

/** Runs the part of a login that the server counts towards MaxStartups, when it is that login's turn. */
export type InLine = <T>(startUp: () => Promise<T>) => Promise<T>;

/**
 * Tries a login until it is decided. Each drop halves the number of logins that go through the door at once, and each
 * success adds one. A login does not use up its tries while others are getting in.
 */
export async function knock<T>(
  { place, proxyCommand, attempts }: Destination,
  signal: AbortSignal,
  attempt: (inLine: InLine) => Promise<T>,
): Promise<T> {
  const name = proxyCommand ?? place;
  const widest = proxyCommand === undefined ? AT_A_SERVER : BEHIND_A_COMMAND;
  const door = doors.get(name) ?? { line: pLimit(widest), users: 0, admitted: 0 };
  const { line } = door;
  doors.set(name, door);
  door.users++;
  let { admitted } = door;
  let drops = 0;
  try {
    for (let tries = 1; ; tries++) {
      try {
        const link = await attempt(line);
        door.admitted++;
        line.concurrency = Math.min(widest, line.concurrency + 1);
        return link;
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof UnreachableError) throw error;
        let wait = tries < attempts ? 1000 : undefined;
        if (error instanceof Dropped) {
          line.concurrency = Math.ceil(line.concurrency / 2);
          if (door.admitted > admitted) drops = 0;
          admitted = door.admitted;
          const backoff = (error.shed ? SHED_BACKOFF_MS : BACKOFF_MS)[drops++];
          if (backoff !== undefined) wait = backoff * (0.5 + Math.random() / 2);
        }
        if (wait === undefined) throw new UnreachableError(`cannot connect to ${place}: ${reason(error)}`);
        await unlessAborted(sleep(wait, undefined, { signal }), signal);
      }
    }
  } finally {
    if (--door.users === 0) doors.delete(name);
  }
}

function reason(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  if (!(error instanceof Dropped && error.shed)) return REASONS[code] ?? message;
  return 'its sshd keeps turning new connections away. Look for MaxStartups or PerSourcePenalties in its log';
}
