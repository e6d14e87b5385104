import { isAddress, isLoopback, isSubnet, overlap, splitEndpoint } from '../addresses.js';

export type ProxyVariables = Readonly<Record<string, string>>;

/** The proxy that a Go program, as containerd is, would take. Older versions of curl know no subnets in NO_PROXY. */
export function proxyFor(url: URL, { HTTP_PROXY, HTTPS_PROXY, NO_PROXY = '' }: ProxyVariables): string | undefined {
  const isTls = url.protocol === 'https:';
  const { host, port = isTls ? 443 : 80 } = splitEndpoint(url.host);
  const isDirect =
    isLoopback(host) || NO_PROXY.split(',').some((rule) => covers(rule.trim().toLowerCase(), host, port));
  return (!isDirect && (isTls ? HTTPS_PROXY : HTTP_PROXY)) || undefined;
}

function covers(rule: string, host: string, port: number): boolean {
  if (rule === '*' || rule === host) return true;
  if (isSubnet(rule)) return isAddress(host) && overlap(rule, `${host}/${host.includes(':') ? 128 : 32}`);
  const { host: name, port: only = port } = splitEndpoint(rule.replace(/^\*\./, '.'));
  if (name === '' || only !== port) return false;
  return host === name || (!isAddress(host) && host.endsWith(name.startsWith('.') ? name : `.${name}`));
}
