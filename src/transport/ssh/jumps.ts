import { UnreachableError } from '../connection.js';
import { unlessAborted } from '../deferred.js';
import type { Link } from '../link.js';

export const MAX_JUMPS = 8;

/** The last jump host of a ProxyJump. */
export interface Hop {
  readonly host: string;
  readonly user: string | undefined;
  readonly port: string | undefined;
  /** The ProxyJump that leads to it, or nothing. */
  readonly earlier: string;
}

export function lastHop(proxyJump: string): Hop | undefined {
  const hops = proxyJump.split(',');
  const [, user, host, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(\[.+\]|[^:]+)(?::(\d+))?$/.exec(hops.pop() ?? '') ?? [];
  return host === undefined ? undefined : { host, user, port, earlier: hops.join(',') };
}

export interface Jump<L extends Link> {
  readonly link: L;
  leave(): void;
}

interface SharedJump {
  readonly login: Promise<Link>;
  readonly unused: AbortController;
  link?: Link;
  users: number;
}

const jumps = new Map<string, SharedJump>();

/** All hosts behind a jump host share one login to it, which ends when the last of them leaves. */
export async function shareJump<L extends Link>(
  key: string,
  signal: AbortSignal,
  logIn: (unused: AbortSignal) => Promise<L>,
): Promise<Jump<L>> {
  let found = jumps.get(key);
  if (!found || found.link?.lost !== undefined) {
    const unused = new AbortController();
    found = { login: logIn(unused.signal), unused, users: 0 };
    jumps.set(key, found);
  }
  const shared = found;
  shared.users++;
  let left = false;
  function leave(): void {
    if (left) return;
    left = true;
    if (--shared.users > 0) return;
    if (jumps.get(key) === shared) jumps.delete(key);
    shared.unused.abort();
    shared.login.then(
      (link) => link.close(),
      () => {},
    );
  }
  try {
    shared.link = await unlessAborted(shared.login, signal);
    return { link: shared.link as L, leave };
  } catch (error) {
    leave();
    signal.throwIfAborted();
    throw new UnreachableError(`at the jump host: ${(error as Error).message}`);
  }
}
