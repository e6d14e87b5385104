import { type Target, UnreachableError } from '../connection.js';
import type { Link, Services } from '../link.js';
import { needsOpenssh } from './needs.js';
import { Unsupported } from './options.js';
import { resolveSettings, type Settings } from './settings.js';
import { opensshVersion } from './version.js';

const warned = new WeakMap<Services, Set<string>>();

/** Logs in to a host with the client that suits it. Only that one is loaded. */
export async function dial(target: Target, services: Services, signal: AbortSignal): Promise<Link> {
  const openssh = async (): Promise<Link> => (await import('../openssh/dial.js')).dial(target, services, signal);
  if (target.client === 'openssh') return openssh();
  const warnings: string[] = [];
  const choice = choose(target, (message) => warnings.push(message));
  if (typeof choice === 'string') {
    return openssh().catch((error: unknown) => {
      if (!(error instanceof UnreachableError) || signal.aborted) throw error;
      throw new UnreachableError(`${error.message}. The OpenSSH program was used, because ${choice}`);
    });
  }
  // A warning is given once for all hosts that share `services`.
  const seen = warned.get(services) ?? new Set();
  warned.set(services, seen);
  function warn(message: string): void {
    if (!seen.has(message)) services.warn(message);
    seen.add(message);
  }
  warnings.forEach(warn);
  return (await import('./dial.js')).logIn(choice, { prompt: services.prompt, warn }, signal);
}

/** The settings for ssh2, or the reason to use the OpenSSH program. */
function choose(target: Target, warn: (message: string) => void): Settings | string {
  const mayChange = (): boolean => target.client === undefined && opensshVersion() !== undefined;
  try {
    const settings = resolveSettings(target, warn);
    const reason = target.client === undefined && needsOpenssh(settings);
    return reason && mayChange() ? reason : settings;
  } catch (error) {
    if (error instanceof Unsupported && mayChange()) return `${error.what} is set`;
    throw error;
  }
}
