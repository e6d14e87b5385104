// The virtual address: what keepalived is to be told on one host, and why it may not be.
import { canonicalAddress, joinEndpoint, overlap, splitEndpoint } from '../../addresses.js';
import { readFirewalls } from '../../observe/firewall.js';
import type { Host } from '../../observe/host.js';
import { type Refusal, refuseIf, type Situation } from '../../plan/model.js';
import { controlPlaneAddresses } from '../../plan/reach.js';
import { keyed } from '../../reconfigure/keyed.js';
import { at } from '../../reconfigure/tree.js';
import { endpointOf } from './creation.js';
import { type Network, readNetwork, readServices, vipIn } from './observe.js';
import { isEdgeOf } from './ranges.js';

export type VipPlan = {
  readonly address: string;
  readonly bits: number;
  readonly port: number;
  readonly interface: string;
  readonly source: string;
  readonly peers: string[];
  readonly router_id: number;
  readonly ready_url: string;
};

/** The address in the host's config of keepalived, or empty text. */
export const configuredVip = (host: Host): string => vipIn(readServices(host)?.vip.config ?? '').address;

export const declaredVip = ({ declared }: Situation): string =>
  declared.isControlPlane ? declared.settings.control_plane_vip : '';

/** The address for a playbook that leaves the API servers' certificates as they are. */
export function standingVip(situation: Situation): string {
  const { cluster, host, membership } = situation;
  const declared = situation.declared.settings.prepare_members_only ? '' : declaredVip(situation);
  const isCertified = (): boolean =>
    !cluster || at(keyed(cluster.configuration), ['apiServer', 'certSANs', declared]) !== null;
  return (membership.member && configuredVip(host)) || (declared && isCertified() ? declared : '');
}

const bitsOf = (address: string): number => (address.includes(':') ? 128 : 32);

function ownLink({ host, membership }: Situation): Network['addresses'][number] | undefined {
  const own = membership.address && canonicalAddress(membership.address);
  return readNetwork(host)?.addresses.find(({ address }) => address === own);
}

export function planVip(situation: Situation, address: string): VipPlan {
  const { cluster, host, membership } = situation;
  const source = membership.address;
  const peers = controlPlaneAddresses(situation).filter((each) => each !== source);
  const port = cluster?.apiPort ?? 6443;
  const last = Number.parseInt(address.split(/[.:]/).at(-1) || '0', address.includes(':') ? 16 : 10);
  return {
    address,
    bits: bitsOf(address),
    port,
    interface: ownLink(situation)?.interface ?? vipIn(readServices(host)?.vip.config ?? '').interface,
    source,
    // With no peer, keepalived would turn to multicast, where its router ID may be another's.
    peers: peers.length > 0 ? peers : [address],
    router_id: last % 256 || 255,
    ready_url: `https://${joinEndpoint(source, port)}/readyz`,
  };
}

/** Why the declared address cannot be given to this host. */
export function vipRefusals(situation: Situation): Refusal[] {
  const { cluster, host, membership, run } = situation;
  const vip = declaredVip(situation);
  const network = vip && configuredVip(host) !== vip && readNetwork(host);
  if (!network) return [];
  const { subnet = `${membership.address}` } = ownLink(situation) ?? {};
  const isOnLink = subnet.includes('/') && overlap(subnet, `${vip}/${bitsOf(vip)}`) && !isEdgeOf(subnet, vip);
  if (!isOnLink)
    return refuseIf(
      true,
      `control_plane_vip ${vip} is no host's address in the subnet of ${membership.name} (${subnet}): choose a free one there, or give a load balancer as control_plane_endpoint`,
    );
  const node = cluster?.nodes.find(({ addresses }) => addresses.includes(vip));
  const isOurs = run.planes.some(
    (plane) => configuredVip(plane.host) === vip && readNetwork(plane.host)?.macs.includes(network.answeredBy),
  );
  const absent = (cluster?.nodes ?? []).filter(
    ({ name, control_plane, ready }) => control_plane && ready && run.withName(name).length === 0,
  );
  // A holder that does not know of this host sends it nothing, and then both take the address.
  if (absent.length > 0)
    return refuseIf(
      true,
      `control_plane_vip is new to ${membership.name}, which needs every control-plane node in the run: add ${absent.map(({ name }) => name).join(', ')} to --limit, or bring it back`,
    );
  const user =
    (node && `the node ${node.name}`) ||
    (network.addresses.some(({ address }) => address === vip) && `${membership.name} itself`) ||
    (network.answeredBy && !isOurs && `the machine with the MAC address ${network.answeredBy}`);
  return refuseIf(user, `control_plane_vip ${vip} is in use by ${user}: choose a free address, or release that one`);
}

/** Whether the nodes themselves reach the API servers at this address. */
export function isEndpoint(situation: Situation, address: string): boolean {
  const { host } = splitEndpoint(endpointOf(situation));
  return [host, situation.cluster?.hostsEntries[host]].includes(address);
}

export function vipWarnings(situation: Situation): string[] {
  const { declared, host, membership, run } = situation;
  const vip = declaredVip(situation);
  if (!vip) return [];
  const holders = run.planes.flatMap((plane) =>
    configuredVip(plane.host) === vip && readNetwork(plane.host)?.addresses.some(({ address }) => address === vip)
      ? plane.membership.name
      : [],
  );
  const peers = controlPlaneAddresses(situation).filter((each) => each !== membership.address);
  const firewalls = declared.settings.preflight_skip.includes('firewall') ? [] : readFirewalls(host.upkeep);
  const commands = {
    ufw: peers.map((peer) => `ufw allow from ${peer} to ${membership.address}`),
    firewalld: ['firewall-cmd --permanent --add-protocol=vrrp', 'firewall-cmd --reload'],
  };
  return [
    ...(holders.length > 1 && holders[0] === membership.name
      ? [
          `${holders.join(' and ')} hold ${vip} at once. Let VRRP (IP protocol 112) pass between the control-plane hosts.`,
        ]
      : []),
    ...(peers.length > 0 ? firewalls : []).map(({ name }) =>
      [
        `${name} is on, and control_plane_vip needs VRRP (IP protocol 112) between the control-plane hosts.`,
        'tsplay does not change a firewall. Unless a rule lets that in, run on the host:',
        ...commands[name].map((command) => `  ${command}`),
      ].join('\n'),
    ),
  ];
}
