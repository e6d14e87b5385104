// Which addresses a host can be given.
import { onFirstUse } from '../../../document/packages.js';

const ipaddr = onFirstUse<typeof import('ipaddr.js')>('ipaddr.js');

const NO_HOSTS = ['unspecified', 'broadcast', 'multicast', 'linkLocal', 'loopback', 'ipv4Mapped'];

export const isUnicast = (address: string): boolean => !NO_HOSTS.includes(ipaddr().parse(address).range());

/** Whether it is the first or the last address of the subnet. */
export function isEdgeOf(subnet: string, address: string): boolean {
  const kind = subnet.includes(':') ? ipaddr().IPv6 : ipaddr().IPv4;
  return [kind.networkAddressFromCIDR(subnet), kind.broadcastAddressFromCIDR(subnet)].map(String).includes(address);
}
