import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { type Target, UnreachableError } from '../connection.js';
import { unlessAborted } from '../deferred.js';
import type { Services } from '../link.js';
import { Dropped, handshake } from './handshake.js';
import { HostKeyCheck, UnconfirmedKey } from './host-key.js';
import { commandWire, directWire, type Wire } from './routes.js';
import { resolveSettings, type Settings } from './settings.js';
import { SshLink } from './ssh-link.js';

/** More would only make each handshake wait for the controller's one core, while its timeout runs. */
const handshakes = pLimit(64);
/** sshd starts dropping connections when 10 have not yet logged in. */
const STARTUPS_PER_SERVER = 8;
const startups = new Map<string, LimitFunction>();

/** Waits before each new try at a host that hung up. They are drawn from half to all of this, to spread hosts out. */
const BACKOFF_MS = [100, 200, 400, 800, 1600, 3200];

const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused. Check the port, and that sshd is running',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'the network is unreachable',
  ENOTFOUND: 'the name does not resolve. Check it, or set ansible_host',
  EAI_AGAIN: 'the name server does not answer',
  EMFILE: 'too many open files on the controller. Raise ulimit -n',
};

const warned = new WeakMap<Services, Set<string>>();

/** Logs in to a host. A warning is given once for all hosts that share `services`. */
export async function dial(target: Target, services: Services, signal: AbortSignal): Promise<SshLink> {
  const seen = warned.get(services) ?? new Set();
  warned.set(services, seen);
  function warn(message: string): void {
    if (!seen.has(message)) services.warn(message);
    seen.add(message);
  }
  return logIn(resolveSettings(target, warn), { prompt: services.prompt, warn }, signal);
}

async function logIn(settings: Settings, services: Services, signal: AbortSignal): Promise<SshLink> {
  const hostKey = new HostKeyCheck(settings, services);
  let drops = 0;
  let attempts = 0;
  for (;;) {
    try {
      return await attempt(settings, hostKey, services, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof UnreachableError) throw error;
      if (error instanceof UnconfirmedKey) {
        await unlessAborted(error.confirm(), signal);
        continue;
      }
      const again = ++attempts < settings.connectionAttempts ? 1000 : undefined;
      const backoff = error instanceof Dropped ? BACKOFF_MS[drops++] : undefined;
      const wait = backoff === undefined ? again : backoff * (0.5 + Math.random() / 2);
      const { code, message } = error as NodeJS.ErrnoException;
      if (wait === undefined) {
        throw new UnreachableError(`cannot connect to ${settings.place}: ${REASONS[code ?? ''] ?? message}`);
      }
      await unlessAborted(sleep(wait, undefined, { signal }), signal);
    }
  }
}

async function attempt(
  settings: Settings,
  hostKey: HostKeyCheck,
  services: Services,
  signal: AbortSignal,
): Promise<SshLink> {
  const { route, place, connectTimeoutMs } = settings;
  const jump = route.kind === 'jump' ? await shareJump(route.via, services, signal) : undefined;
  let wire: Wire | undefined;
  let abandoned = false;
  const hangUp = (): void => {
    abandoned = true;
    wire?.hangUp();
    jump?.leave();
  };
  async function connect(): Promise<SshLink> {
    signal.throwIfAborted();
    const opening = (async (): Promise<Wire> => {
      if (route.kind === 'direct') wire = directWire(settings, route);
      else if (route.kind === 'command') wire = commandWire(route.command);
      else wire = await (jump as Jump).link.forward(settings.host, settings.port);
      if (abandoned) wire.hangUp();
      await wire.connected;
      return wire;
    })();
    const open = await unlessAborted(within(connectTimeoutMs, opening), signal);
    const client = await handshakes(() => handshake(open, settings, hostKey, services.prompt, signal));
    return new SshLink(client, settings, hangUp);
  }
  const limit = startups.get(place) ?? pLimit(STARTUPS_PER_SERVER);
  startups.set(place, limit);
  try {
    return await limit(connect);
  } catch (error) {
    hangUp();
    const complaint = wire?.complaint?.();
    if (!(error instanceof Dropped && complaint)) throw error;
    const text = `the proxy command said: ${complaint}`;
    // Only a connection that was cut, here or at a bastion beyond its MaxStartups, is worth the backoff.
    throw /reset|closed|broken pipe/i.test(complaint) && !/failed/.test(complaint)
      ? new Dropped(text)
      : new Error(text);
  } finally {
    if (limit.pendingCount === 0 && limit.activeCount <= 1) startups.delete(place);
  }
}

function within<T>(ms: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${ms / 1000} s`)), ms).unref();
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

interface Jump {
  readonly link: SshLink;
  leave(): void;
}

interface SharedJump {
  readonly login: Promise<SshLink>;
  readonly unused: AbortController;
  link?: SshLink;
  users: number;
}

const jumps = new Map<string, SharedJump>();

/** All hosts behind a jump host share one login to it, which ends when the last of them leaves. */
async function shareJump(via: Settings, services: Services, signal: AbortSignal): Promise<Jump> {
  const key = JSON.stringify(via, (_, value: unknown) => (value instanceof RegExp ? value.source : value));
  let found = jumps.get(key);
  if (!found || found.link?.lost !== undefined) {
    const unused = new AbortController();
    found = { login: logIn(via, services, unused.signal), unused, users: 0 };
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
    return { link: shared.link, leave };
  } catch (error) {
    leave();
    signal.throwIfAborted();
    throw new UnreachableError(`at the jump host: ${(error as Error).message}`);
  }
}
