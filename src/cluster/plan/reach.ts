// How a new node finds what the members find: names that DNS lacks, and an API server at its own loopback.
import { isLoopback, joinEndpoint, splitEndpoint } from '../addresses.js';
import { apiAddresses } from '../observe/cluster.js';
import { type Refusal, refuseIf, type Situation } from './model.js';

/** The lines for /etc/hosts besides the node's own, as name: address. */
export function hostsEntries({ declared: { settings }, cluster, host, membership }: Situation): Record<string, string> {
  const declared = Object.keys(settings.hosts_entries).flatMap((names) => names.split(' '));
  const known = [membership.name, ...declared, ...host.resolves];
  const inherited = Object.entries(settings.skip_configure_os ? {} : (cluster?.hostsEntries ?? {}));
  return { ...settings.hosts_entries, ...Object.fromEntries(inherited.filter(([name]) => !known.includes(name))) };
}

export type RelayPlan = { readonly listen: string[]; readonly servers: string[] };

/** Kubespray points kube-proxy, and sometimes a join, at a balancer that each of its workers runs for itself. */
export function planRelay({ declared, cluster, host, membership, distribution }: Situation): RelayPlan | null {
  const isOthers = membership.member && host.apiRelay === null;
  if (!cluster || distribution.steps !== 'kubeadm' || !declared.settings.api_relay || isOthers) return null;
  const listen = Object.values(cluster.servers).flatMap((server) => {
    const { host: name, port = 443 } = splitEndpoint(server);
    const isOwnApiServer = declared.isControlPlane && port === cluster.apiPort;
    return isLoopback(name) && !isOwnApiServer
      ? [joinEndpoint(name.includes('localhost') ? '127.0.0.1' : name, port)]
      : [];
  });
  const servers = apiAddresses(cluster.nodes).map((address) => joinEndpoint(address, cluster.apiPort));
  return listen.length > 0 && servers.length > 0 ? { listen: [...new Set(listen)], servers: servers.toSorted() } : null;
}

export function loopbackRefusals({ declared, cluster, membership }: Situation): Refusal[] {
  const { host, port } = splitEndpoint(cluster?.servers.join ?? '');
  return refuseIf(
    declared.isControlPlane && isLoopback(host) && port === cluster?.apiPort,
    `${membership.name} cannot join the control plane: the cluster's endpoint is ${cluster?.servers.join}, where the host needs ` +
      "another's API server before its own takes the port. Give the ConfigMaps cluster-info and kubeadm-config an endpoint that all hosts share",
  );
}
