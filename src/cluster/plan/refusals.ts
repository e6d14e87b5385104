import { joinEndpoint, splitEndpoint } from '../addresses.js';
import { ETCD_MANIFEST } from '../host-paths.js';
import { apiAddresses } from '../observe/cluster.js';
import { textAt, valueAt } from '../observe/documents.js';
import type { Room } from '../observe/machine.js';
import { endpointOf, hasOwnEndpoint } from '../upkeep/endpoint/creation.js';
import { isBefore } from '../version.js';
import { nodeAddresses } from './dual-stack.js';
import { k3sRefusals } from './k3s-refusals.js';
import { resetsOwnEtcd } from './kubeadm.js';
import { type Refusal, refuseIf, releaseOf, type Situation } from './model.js';
import { programRefusals } from './programs.js';
import { hostsEntries, loopbackRefusals, planRelay } from './reach.js';
import { versionSkew } from './skew.js';
import { supportRefusals } from './supported.js';
import { versionDifferences } from './upgrade.js';

/** Every reason not to change this host, but for those that need it measured. */
export function refusals(situation: Situation): Refusal[] {
  const { membership, cluster } = situation;
  return [
    ...supportRefusals(situation),
    ...clashRefusals(situation),
    ...(membership.member ? memberRefusals(situation) : newNodeRefusals(situation)),
    ...programRefusals(situation),
    ...k3sRefusals(situation),
    ...(cluster ? [] : creationRefusals(situation)),
    ...refuseIf(
      !situation.declared.settings.cluster_must_exist && situation.declared.manifest && cluster?.podNetwork,
      'pod_network_manifest is set, but the cluster runs the built-in pod network, and tsplay does not replace one with another',
    ),
  ];
}

function clashRefusals({ declared: { host }, membership: { name, address }, run }: Situation): Refusal[] {
  const others = (hosts: readonly string[]): string[] => hosts.filter((other) => other !== host);
  return [
    ...others(run.withName(name)).map(
      (other) => `duplicate name: ${other} is the node ${name} too; give each host its own node_name`,
    ),
    ...others(address ? run.withAddress(address) : []).map(
      (other) =>
        `duplicate address: ${other} has ${address} too; set node_ip to an address that the other nodes can reach`,
    ),
    ...(address ? [] : ['the host has no default route to take its address from: set node_ip']),
  ].map((message) => ({ message }));
}

function memberRefusals(situation: Situation): Refusal[] {
  const { declared, cluster, membership, distribution, run } = situation;
  const { node } = membership;
  if (!node || !cluster) return [];
  const runtime = refuseIf(
    distribution.steps === 'kubeadm' && /^(cri-o|docker):/.test(node.runtime),
    `the node runs ${node.runtime}, and only containerd is supported: leave it out with --limit`,
  );
  const { prepare_upgrade, prepare_apply } = declared.settings;
  if (!prepare_upgrade && !(prepare_apply && versionDifferences(situation).length > 0)) return runtime;
  const isInRun = (name: string): boolean => run.withName(name).length > 0;
  const skew = versionSkew(releaseOf(situation), cluster.version, {
    kind: 'upgrade',
    node,
    nodes: cluster.nodes,
    isInRun,
  });
  return [
    ...runtime,
    ...skew.map((message) => ({ message: `version skew: ${message}` })),
    ...cgroupRefusals(situation),
  ];
}

function newNodeRefusals(situation: Situation): Refusal[] {
  const { declared, cluster, membership, distribution, host } = situation;
  const { name, address } = membership;
  const { addresses } = host.machine;
  const isKubeadm = distribution.steps === 'kubeadm';
  const isUpgradedFirst = declared.settings.prepare_apply && situation.run.controlPlane.length > 0;
  const skew =
    cluster && !isUpgradedFirst
      ? versionSkew(releaseOf(situation), cluster.version, { kind: 'join', sameMinor: isKubeadm })
      : [];
  return [
    ...refuseIf(
      !/^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/.test(name),
      `${JSON.stringify(name)} cannot be the name of a node: set node_name, of at most 63 lower-case letters, digits, "-" and "."`,
    ),
    ...nodeAddresses(situation).flatMap((each) =>
      refuseIf(
        addresses && !addresses.includes(each),
        `${each === address ? 'node_ip' : 'node_ip6'} is ${each}, but the host's addresses are ${addresses?.join(', ')}`,
      ),
    ),
    ...loopbackRefusals(situation),
    ...skew.flatMap((message) => refuseIf(true, `version skew: ${message}`, 'version_skew')),
    ...cgroupRefusals(situation),
    ...clockRefusals(situation),
    ...refuseIf(
      cluster && isKubeadm && declared.isControlPlane && !textAt(cluster.configuration, 'controlPlaneEndpoint'),
      `${name} cannot join the control plane, since the cluster was created without control_plane_endpoint: move it to kube_node`,
    ),
    ...refuseIf(
      isKubeadm && membership.needsReset && host.files.has(ETCD_MANIFEST) && !resetsOwnEtcd(situation),
      `the host must be reset before it joins, which would delete ${ETCD_MANIFEST} and the certificates of an etcd that tsplay did not make: move that etcd elsewhere first`,
    ),
  ];
}

function cgroupRefusals(situation: Situation): Refusal[] {
  const { declared, cluster, host, distribution } = situation;
  const release = releaseOf(situation);
  const kubelet = cluster?.kubelet ?? declared.settings.kubeadm_kubelet_configuration;
  return refuseIf(
    distribution.steps === 'kubeadm' &&
      !host.machine.cgroupV2 &&
      !isBefore(release, '1.35') &&
      valueAt(kubelet, 'failCgroupV1') !== false,
    `the host has cgroup v1, which Kubernetes ${release} refuses: boot it with systemd.unified_cgroup_hierarchy=1`,
    'cgroups',
  );
}

function clockRefusals({ declared, cluster, host }: Situation): Refusal[] {
  const {
    read,
    between: [before, after],
  } = host.machine.clock;
  const clock = read - (cluster?.clockOffset ?? 0);
  return refuseIf(
    Math.max(clock - after, before - clock) > declared.settings.preflight_max_clock_skew,
    `clock skew: the host is about ${Math.abs(clock - before)} s ${clock > before ? 'ahead of' : 'behind'} ${cluster?.delegate ?? 'the controller'}; set up NTP`,
    'clock',
  );
}

function creationRefusals(situation: Situation): Refusal[] {
  const { declared, distribution, membership, run } = situation;
  const { settings, networkPlugin } = declared;
  const isKubeadm = distribution.steps === 'kubeadm';
  const builtin = settings.pod_network === 'builtin';
  return [
    ...refuseIf(!settings.kubernetes_version, 'kubernetes_version is not set, and there is no cluster to take it from'),
    ...refuseIf(
      !run.founder,
      'there is no cluster yet, and no host of kube_control_plane is in this run: widen --limit',
    ),
    ...refuseIf(
      isKubeadm && declared.controlPlaneHosts.length > 1 && !endpointOf(situation),
      'with api_relay set to false, several control-plane hosts need control_plane_endpoint: the "host:port" of a load balancer or a DNS name for them',
    ),
    ...refuseIf(
      settings.etcd_external && !isKubeadm,
      `${distribution.name} runs its own etcd on the control plane: drop the other hosts of the group etcd, or set etcd_external to false`,
    ),
    ...refuseIf(
      builtin && isKubeadm && `${settings.pod_subnet}${membership.address}`.includes(':'),
      'the built-in pod network is IPv4 only: set pod_network_manifest',
    ),
    ...refuseIf(
      builtin && networkPlugin !== 'cni',
      `kube_network_plugin is ${networkPlugin}, which tsplay does not install: give its manifest as pod_network_manifest, or remove the variable`,
    ),
  ];
}

/** The relay goes to the API servers themselves, and not to a virtual address. */
function placeToTry(situation: Situation): string {
  const { cluster } = situation;
  const [address] = cluster && hasOwnEndpoint(situation) ? apiAddresses(cluster.nodes, cluster.delegate) : [];
  return cluster && address ? joinEndpoint(address, cluster.apiPort) : (cluster?.endpoint ?? '');
}

/** Where a new node must be able to connect. Configure-OS has not written `hosts_entries` yet. */
export function apiServerOf(situation: Situation): { host: string; port: number } | null {
  const { declared, cluster } = situation;
  if (!cluster || declared.settings.preflight_skip.includes('api_server')) return null;
  const { host, port = 443 } = splitEndpoint(placeToTry(situation));
  return { host: hostsEntries(situation)[host] ?? host, port };
}

export function foldersThatFill({ declared }: Situation): string[] {
  return [declared.settings.containerd_root || '/var/lib/containerd', '/var/lib/kubelet'];
}

/** The reasons that show once a new node has been measured. */
export function roomRefusals(situation: Situation, room: Room, reachesApiServer: boolean): Refusal[] {
  const { declared, cluster, host, membership } = situation;
  const needed = declared.settings.preflight_min_disk_mb;
  // etcd's ports are left to kubeadm, since the host may run an etcd of its own on purpose.
  const api = host.apiRelay !== null && hasOwnEndpoint(situation) ? [] : [6443];
  const ports = declared.isControlPlane ? [10250, ...api, 10257, 10259] : [10250];
  return [
    // What a cut-off join left listening is stopped by the reset.
    ...ports.flatMap((port) =>
      refuseIf(
        !membership.needsReset && room.listening.includes(port),
        `busy port: something listens on ${port}; "ss -ltnp" shows what`,
        'ports',
      ),
    ),
    ...(planRelay(situation)?.listen ?? []).flatMap((address) =>
      refuseIf(
        host.apiRelay === null &&
          !(declared.isControlPlane && hasOwnEndpoint(situation)) &&
          room.listening.includes(splitEndpoint(address).port ?? 0),
        `busy port: the cluster looks for its API servers at ${address}, and something listens there; if that is a balancer of yours, set api_relay to false`,
        'ports',
      ),
    ),
    ...[...room.freeMegabytes].flatMap(([folder, free]) =>
      refuseIf(
        free < needed,
        `too little disk: ${folder} has ${free} MB free, and needs ${needed} (preflight_min_disk_mb)`,
        'disk',
      ),
    ),
    ...refuseIf(
      cluster && !reachesApiServer,
      `unreachable API server: the host cannot connect to ${placeToTry(situation)}; check its routes, its firewall and hosts_entries`,
      'api_server',
    ),
  ];
}

export function notSkipped({ declared }: Situation, all: readonly Refusal[]): string[] {
  return all
    .filter(({ check }) => !check || !declared.settings.preflight_skip.includes(check))
    .map(({ message }) => message);
}
