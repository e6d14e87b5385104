// Which host of the run stands for which node.
import type { Dict } from '../../document/value.js';
import type { NodeRecord } from '../observe/nodes.js';
import { withoutEmpty } from '../plan/merge.js';
import { HOST_FORM } from './settings.js';

/** The host that is asked first, and the variables that it needs besides those of the inventory. */
export function sourceHost(written: string, known: readonly string[]): { name: string; vars: Dict } {
  if (known.includes(written) || written === 'localhost') return { name: written, vars: {} };
  const [, user = '', bracketed, plain, port] = HOST_FORM.exec(written) ?? [];
  const host = bracketed ?? plain ?? '';
  const vars = withoutEmpty({ ansible_user: user, ansible_port: Number(port ?? 0) });
  return known.includes(host) ? { name: host, vars } : { name: written, vars: { ...vars, ansible_host: host } };
}

/** What a given inventory says of one of its hosts. Empty text is nothing. */
export interface KnownHost {
  readonly host: string;
  readonly nodeName: string;
  readonly nodeIp: string;
  /** Where it is logged in to. */
  readonly address: string;
}

/** The inventory's host for each node that it knows, by the node's name. No host stands for two nodes. */
export function knownNodes(nodes: readonly NodeRecord[], hosts: readonly KnownHost[]): Map<string, string> {
  const matched = new Map<string, string>();
  const taken = new Set<string>();
  const byName = ({ name }: NodeRecord): string[] => [name];
  const byAddress = ({ addresses }: NodeRecord): string[] => addresses;
  const short = (name: string): string => (/^[\d.]+$/.test(name) ? name : name.replace(/\..*/, ''));
  const signs: [(host: KnownHost) => string, (node: NodeRecord) => string[]][] = [
    [({ nodeName }) => nodeName.toLowerCase(), byName],
    [({ nodeIp }) => nodeIp, byAddress],
    [({ address }) => address, byAddress],
    [({ host }) => host.toLowerCase(), byName],
    [({ host }) => short(host.toLowerCase()), ({ name }) => [short(name)]],
  ];
  for (const [ofHost, ofNode] of signs) {
    const free = new Map(hosts.flatMap((each) => (taken.has(each.host) ? [] : [[ofHost(each), each.host] as const])));
    for (const node of nodes) {
      const host = ofNode(node).flatMap((sign) => free.get(sign) ?? [])[0];
      if (host === undefined || matched.has(node.name) || taken.has(host)) continue;
      matched.set(node.name, host);
      taken.add(host);
    }
  }
  return matched;
}

/** Names that an inventory gives a meaning of its own. */
const RESERVED = /^(all|ungrouped|localhost|127\.0\.0\.1)$/;

export const hostNameOf = (node: string): string => (RESERVED.test(node) ? `node_${node}` : node);
