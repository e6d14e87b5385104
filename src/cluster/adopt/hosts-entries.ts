// The names in /etc/hosts that a new node will need too.
import { isAddress, isLoopback } from '../addresses.js';
import type { Cluster } from '../observe/cluster.js';

/** Each name with its address. As for the resolver, the first line with a name wins. */
export function namesIn(etcHosts: string): Map<string, string> {
  const pairs = etcHosts.split('\n').flatMap((line) => {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    return isAddress(address) ? names.map((name) => [name, address] as const) : [];
  });
  return new Map(pairs.toReversed());
}

const isLocal = (address: string): boolean => isLoopback(address) || /^(0\.0\.0\.0$|::$|f[ef]0\d::)/i.test(address);

/**
 * The names in `used`, and the others on which all nodes agree, but for the nodes' own. The control plane's word counts
 * most: a worker's address for the endpoint may be a balancer on that worker alone, which a new node does not have.
 */
export function hostsEntries(
  files: readonly ReadonlyMap<string, string>[],
  used: readonly string[],
  { nodes, hostsEntries: ofControlPlane }: Cluster,
): { entries: Record<string, string>; notes: string[] } {
  const short = (name: string): string => name.toLowerCase().replace(/\..*/, '');
  const own = new Set(nodes.map(({ name }) => short(name)));
  const addressesOf = (name: string): string[] =>
    [...new Set(files.flatMap((file) => file.get(name) ?? []))].filter((address) => !isLocal(address));
  const agreed = [...(files[0] ?? [])].filter(
    ([name, address]) =>
      !isLocal(address) && !own.has(short(name)) && files.every((file) => file.get(name) === address),
  );
  const needed = [...new Set(used)].flatMap((name) =>
    addressesOf(name)
      .slice(0, 1)
      .map((address) => [name, address]),
  );
  const entries: Record<string, string> = { ...Object.fromEntries([...needed, ...agreed]), ...ofControlPlane };
  const notes = Object.entries(entries).flatMap(([name, address]) => {
    const others = addressesOf(name).filter((each) => each !== address);
    return others.length > 0
      ? [`a new node gets ${name} as ${address}, where /etc/hosts of others has ${others.slice(0, 3).join(', ')}`]
      : [];
  });
  return { entries, notes };
}
