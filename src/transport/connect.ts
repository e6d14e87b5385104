import type { Connection, Target } from './connection.js';
import { HostConnection } from './host-connection.js';
import type { Services } from './link.js';
import { localLink } from './local.js';

/** A connection to one host. Nothing happens, and ssh2 is not loaded, until it is first used. */
export function connect(target: Target, services: Services): Connection {
  if (target.kind === 'local') return new HostConnection(async () => localLink(), services.tag);
  return new HostConnection(
    async (signal) => (await import('./ssh/client.js')).dial(target, services, signal),
    services.tag,
  );
}
