import { onFirstUse } from '../document/packages.js';

const ipaddr = onFirstUse<typeof import('ipaddr.js')>('ipaddr.js');

export function isAddress(text: string): boolean {
  // The library tells a name from an address by throwing, which is slow.
  if (text.includes(':')) return ipaddr().IPv6.isValid(text);
  return /^[\d.]+$/.test(text) && ipaddr().IPv4.isValidFourPartDecimal(text);
}

export function isLoopback(host: string): boolean {
  return isAddress(host)
    ? ipaddr().parse(host).range() === 'loopback'
    : /^(ip6-)?localhost\d?(\.localdomain\d?)?$/.test(host);
}

export function isLinkLocal(address: string): boolean {
  return ipaddr().parse(address).range() === 'linkLocal';
}

/** As the kernel and Kubernetes write it. */
export function canonicalAddress(address: string): string {
  return ipaddr().parse(address).toString();
}

export function joinEndpoint(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function isSubnet(text: string): boolean {
  return isAddress(text.split('/')[0] ?? '') && ipaddr().isValidCIDR(text);
}

/** The address so many after a subnet's first. */
export function nthAddress(subnet: string, offset: number): string {
  const kind = subnet.includes(':') ? ipaddr().IPv6 : ipaddr().IPv4;
  const bytes = kind.networkAddressFromCIDR(subnet).toByteArray();
  return ipaddr()
    .fromByteArray(bytes.with(-1, (bytes.at(-1) ?? 0) + offset))
    .toString();
}

export function overlap(one: string, other: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr().parseCIDR(one), ipaddr().parseCIDR(other)];
  return a.kind() === b.kind() && a.match(b, Math.min(aBits, bBits));
}

/** The parts of "host", "host:port" or "[address]:port". The host loses its brackets. */
export function splitEndpoint(endpoint: string): { host: string; port?: number } {
  const [, bracketed, plain, port] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?/.exec(endpoint) ?? [];
  return { host: bracketed ?? plain ?? '', port: port === undefined ? undefined : Number(port) };
}
