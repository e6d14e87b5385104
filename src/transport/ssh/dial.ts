import pLimit from 'p-limit';
import { unlessAborted } from '../deferred.js';
import type { Services } from '../link.js';
import { Dropped, type InLine, knock } from './door.js';
import { handshake } from './handshake.js';
import { HostKeyCheck, UnconfirmedKey } from './host-key.js';
import { type Jump, shareJump } from './jumps.js';
import { commandWire, directWire, type Wire } from './routes.js';
import type { Settings } from './settings.js';
import { SshLink } from './ssh-link.js';

/** More would only make each handshake wait for the controller's one core, while its timeout runs. */
const handshakes = pLimit(64);

/** Logs in to a host with ssh2. */
export function logIn(settings: Settings, services: Services, signal: AbortSignal): Promise<SshLink> {
  const { place, route, connectionAttempts: attempts } = settings;
  const hostKey = new HostKeyCheck(settings, services);
  const proxyCommand = route.kind === 'command' ? route.written : undefined;
  return knock({ place, proxyCommand, attempts }, signal, async (inLine) => {
    for (;;) {
      try {
        return await attempt(settings, hostKey, services, signal, inLine);
      } catch (error) {
        if (!(error instanceof UnconfirmedKey)) throw error;
        signal.throwIfAborted();
        await unlessAborted(error.confirm(), signal);
      }
    }
  });
}

async function attempt(
  settings: Settings,
  hostKey: HostKeyCheck,
  services: Services,
  signal: AbortSignal,
  inLine: InLine,
): Promise<SshLink> {
  const { route, connectTimeoutMs } = settings;
  const jump = route.kind === 'jump' ? await jumpTo(route.via, services, signal) : undefined;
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
      else wire = await (jump as Jump<SshLink>).link.forward(settings.host, settings.port);
      if (abandoned) wire.hangUp();
      await wire.connected;
      return wire;
    })();
    const open = await unlessAborted(within(connectTimeoutMs, opening), signal);
    const client = await handshakes(() => handshake(open, settings, hostKey, services.prompt, signal));
    return new SshLink(client, settings, hangUp);
  }
  try {
    return await inLine(connect);
  } catch (error) {
    hangUp();
    const complaint = wire?.complaint?.();
    if (!(error instanceof Dropped && complaint)) throw error;
    const text = `the proxy command said: ${complaint}`;
    // Only a connection that was cut, here or at a bastion beyond its MaxStartups, is worth the backoff.
    throw /reset|closed|broken pipe/i.test(complaint) && !/failed/.test(complaint)
      ? new Dropped(text)
      : new Error(text);
  }
}

function jumpTo(via: Settings, services: Services, signal: AbortSignal): Promise<Jump<SshLink>> {
  const key = JSON.stringify(via, (_, value: unknown) => (value instanceof RegExp ? value.source : value));
  return shareJump(key, signal, async (unused) => logIn(via, services, unused));
}

function within<T>(ms: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${ms / 1000} s`)), ms).unref();
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
