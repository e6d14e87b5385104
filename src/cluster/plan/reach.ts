// How a new node finds what the members find: names that DNS lacks, and an API server at its own loopback.
import { isLoopback, joinEndpoint, splitEndpoint } from '../addresses.js';
import { apiAddresses } from '../observe/cluster.js';
import { OWN_ADDRESS, OWN_ENDPOINT } from '../upkeep/endpoint/address.js';
import { hasOwnEndpoint, listensEverywhere } from '../upkeep/endpoint/creation.js';
import { type Refusal, refuseIf, type Situation } from './model.js';

/** The lines for /etc/hosts besides the node's own, as name: address. */
export function hostsEntries({ declared: { settings }, cluster, host, membership }: Situation): Record<string, string> {
  const declared = Object.keys(settings.hosts_entries).flatMap((names) => names.split(' '));
  const known = [membership.name, ...declared, ...host.resolves];
  const inherited = Object.entries(settings.skip_configure_os ? {} : (cluster?.hostsEntries ?? {}));
  return { ...settings.hosts_entries, ...Object.fromEntries(inherited.filter(([name]) => !known.includes(name))) };
}

export type RelayPlan = { readonly listen: string[]; readonly servers: string[] };

/** Those of the cluster's control-plane nodes, and of the hosts that this run is about to add to them. */
export function controlPlaneAddresses({ cluster, run }: Situation): string[] {
  const joining = run.planes.flatMap(({ membership }) => (!membership.member && membership.address) || []);
  return [...new Set([...apiAddresses(cluster?.nodes ?? []), ...joining])].toSorted();
}

/** The only API server needs no relay on its own host, as long as it listens on every address. */
function servesItself(situation: Situation, addresses: readonly string[]): boolean {
  const { host, membership } = situation;
  return (
    host.apiRelay === null && addresses.every((each) => each === membership.address) && listensEverywhere(situation)
  );
}

/** Kubespray points kube-proxy, and sometimes a join, at a balancer that each of its workers runs for itself. */
function othersLoopback({ declared, cluster, host, membership }: Situation): string[] {
  if (!cluster || (membership.member && host.apiRelay === null)) return [];
  return Object.values(cluster.servers).flatMap((server) => {
    const { host: name, port = 443 } = splitEndpoint(server);
    const isOwnApiServer = declared.isControlPlane && port === cluster.apiPort;
    return isLoopback(name) && !isOwnApiServer
      ? [joinEndpoint(name.includes('localhost') ? '127.0.0.1' : name, port)]
      : [];
  });
}

export function planRelay(situation: Situation): RelayPlan | null {
  const { declared, cluster, distribution } = situation;
  if (distribution.steps !== 'kubeadm' || !declared.settings.api_relay) return null;
  const isOwn = hasOwnEndpoint(situation);
  const listen = isOwn ? [OWN_ENDPOINT] : [...new Set(othersLoopback(situation))];
  const addresses = listen.length > 0 ? controlPlaneAddresses(situation) : [];
  if (addresses.length === 0 || (isOwn && servesItself(situation, addresses))) return null;
  return { listen, servers: addresses.map((address) => joinEndpoint(address, cluster?.apiPort ?? 6443)).toSorted() };
}

export function loopbackRefusals({ declared, cluster, membership }: Situation): Refusal[] {
  const { host, port } = splitEndpoint(cluster?.servers.join ?? '');
  return refuseIf(
    declared.isControlPlane && isLoopback(host) && host !== OWN_ADDRESS && port === cluster?.apiPort,
    `${membership.name} cannot join the control plane: the cluster's endpoint is ${cluster?.servers.join}, where the host needs ` +
      "another's API server before its own takes the port. Give the ConfigMaps cluster-info and kubeadm-config an endpoint that all hosts share",
  );
}
