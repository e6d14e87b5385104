import { canonicalAddress, isLinkLocal } from '../addresses.js';
import { textAt } from '../observe/documents.js';
import { merged } from './merge.js';
import type { Difference, Situation } from './model.js';

const isIPv6 = (text: string): boolean => text.includes(':');
const hasBoth = (list: readonly string[]): boolean => list.some(isIPv6) && !list.every(isIPv6);

export function isDualStack({ declared: { settings }, cluster, distribution }: Situation): boolean {
  // Nothing in a cluster of k3s says what its subnets are.
  if (cluster && distribution.steps === 'k3s' && cluster.nodes.some(({ addresses }) => hasBoth(addresses))) return true;
  const declared = { networking: { podSubnet: settings.pod_subnet, serviceSubnet: settings.service_subnet } };
  const configuration = merged(declared, settings.kubeadm_cluster_configuration, cluster?.configuration ?? {});
  return ['podSubnet', 'serviceSubnet'].some((key) => hasBoth(textAt(configuration, 'networking', key).split(',')));
}

/** The address of the other family that a new node of a dual-stack cluster gets. Empty if there is none to be sure of. */
function secondAddress({ declared, host: { machine }, membership }: Situation): string {
  const wantsIPv6 = !isIPv6(membership.address);
  if (wantsIPv6 && declared.settings.node_ip6) return canonicalAddress(declared.settings.node_ip6);
  const fits = (address: string): boolean => address !== '' && isIPv6(address) === wantsIPv6 && !isLinkLocal(address);
  const all = (machine.addresses ?? []).filter(fits);
  return [machine.defaultAddress, machine.defaultAddress6].find(fits) ?? (all.length === 1 ? all.join() : '');
}

/** What the kubelet is given as --node-ip. */
export function nodeAddresses(situation: Situation): string[] {
  return [situation.membership.address, isDualStack(situation) ? secondAddress(situation) : ''].filter(Boolean);
}

export function addressWarnings(situation: Situation): string[] {
  const { declared, membership } = situation;
  if (membership.member) return [];
  const { name, address } = membership;
  if (isDualStack(situation))
    return secondAddress(situation)
      ? []
      : [
          `The cluster is dual stack, but ${name} joins with ${address} alone. It has no second address, or several: set node_ip6.`,
        ];
  const { node_ip6 } = declared.settings;
  return node_ip6 && canonicalAddress(node_ip6) !== address
    ? [`node_ip6 is not used, since the cluster is not dual stack. ${name} joins with ${address} alone.`]
    : [];
}

/** A member keeps the addresses that it has. */
export function addressDifferences(situation: Situation): Difference[] {
  const { node, member } = situation.membership;
  const { node_ip6 } = situation.declared.settings;
  if (!node || !member || !node_ip6 || !isDualStack(situation) || node.addresses.includes(canonicalAddress(node_ip6)))
    return [];
  return [{ setting: 'node_ip6', key: 'node_ip6', of: 'node', declared: node_ip6, running: node.addresses.join(', ') }];
}
