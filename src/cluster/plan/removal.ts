import { isLoopback, splitEndpoint } from '../addresses.js';
import { type Cluster, hasExternalEtcd } from '../observe/cluster.js';
import type { Credentials } from '../observe/credentials.js';
import { textAt } from '../observe/documents.js';
import type { NodeRecord } from '../observe/nodes.js';
import type { StackedMember } from '../observe/stacked-etcd.js';
import { folderToEmpty } from './kubeadm.js';
import { matchNode } from './membership.js';
import { hasQuorum } from './quorum.js';

/** A node to remove, with its name in the inventory if it still has one. */
export interface Target {
  readonly node: NodeRecord;
  readonly host: string;
}

export interface EtcdVoter {
  /** The node that it runs on, or else what etcd calls it. */
  readonly name: string;
  readonly id: string;
  readonly healthy: boolean;
  readonly learner: boolean;
}

/** The steps for one node. The role sees a list of them, in the order in which they go. */
export type Removal = {
  readonly name: string;
  readonly host: string;
  readonly control_plane: boolean;
  /** False for a member of etcd whose Node has been deleted. */
  readonly drains: boolean;
  /** Whether a kubelet is there to confirm that the pods have gone. */
  readonly drain_waits: boolean;
  readonly etcd_member: { id: string } | null;
  readonly reset: boolean;
  /** The data of kubeadm's etcd on that host. */
  readonly etcd_dir: string;
  readonly cert_dir: string;
  /** What to say if the host is not reset. */
  readonly warning: string;
};

export function removalTargets(
  names: readonly string[],
  hosts: readonly { host: string; name: string; address: string }[],
  nodes: readonly NodeRecord[],
): Target[] {
  const hostsOf = new Map<NodeRecord | null, string[]>();
  for (const { host, ...wanted } of hosts) {
    const node = matchNode(nodes, wanted);
    hostsOf.set(node, [...(hostsOf.get(node) ?? []), host]);
  }
  return nodes.flatMap((node) => {
    const own = hostsOf.get(node) ?? [];
    const named = own.find((host) => names.includes(host));
    return named || names.some((name) => name.toLowerCase() === node.name)
      ? [{ node, host: named ?? own[0] ?? '' }]
      : [];
  });
}

/** Members of etcd that are down and have lost their Node, as after "kubectl delete node". No host can join past one. */
export function strayTargets(
  names: readonly string[],
  hosts: readonly { host: string; name: string }[],
  voters: readonly EtcdVoter[],
  nodes: readonly NodeRecord[],
): Target[] {
  const stray = voters
    .filter(({ name, healthy }) => !healthy && !nodes.some((node) => node.name === name))
    .map(({ name }) => ({ ...NO_NODE, name }));
  const named = hosts.map((each) => ({ ...each, address: '' }));
  return removalTargets(names, named, stray);
}

const NO_NODE: NodeRecord = {
  ...{ name: '', addresses: [], ready: false, version: '', runtime: '' },
  ...{ control_plane: true, labels: {}, taints: [], declared: {} },
};

export function unknownNames(names: readonly string[], targets: readonly Target[]): string[] {
  return names.filter((name) => !targets.some(({ node, host }) => node.name === name.toLowerCase() || host === name));
}

/** Which of the hosts that stay may have a leaving one in their relay or among their peers for the virtual address. */
export function followersOf(
  cluster: Cluster,
  targets: readonly Target[],
  { all, controlPlane, hasVip }: { all: readonly string[]; controlPlane: readonly string[]; hasVip: boolean },
): string[] {
  if (!targets.some(({ node }) => node.control_plane)) return [];
  const hasRelays = Object.values(cluster.servers).some((server) => isLoopback(splitEndpoint(server).host));
  return all.filter(
    (host) => (hasRelays || (hasVip && controlPlane.includes(host))) && !targets.some((each) => each.host === host),
  );
}

/** With no control-plane host left, the removal is refused whatever etcd would say. */
export function touchesEtcd(cluster: Cluster, targets: readonly Target[]): boolean {
  const leaving = targets.filter(({ node }) => node.control_plane).length;
  return (
    leaving > 0 && leaving < cluster.nodes.filter((node) => node.control_plane).length && !hasExternalEtcd(cluster)
  );
}

/** A member of kubeadm's etcd goes by the name of the node that has its address. */
export function votersOf(
  members: readonly (StackedMember & { healthy: boolean })[],
  nodes: readonly NodeRecord[],
): EtcdVoter[] {
  return members.map(({ id, name, peerUrl, healthy, learner }) => {
    const node = matchNode(nodes, { name: '', address: splitEndpoint(peerUrl.replace(/^\w+:\/\//, '')).host });
    return { id, name: node?.name || name || peerUrl, healthy, learner };
  });
}

/** Under k3s and k8e, each server is a member. */
export function serversAsVoters(nodes: readonly NodeRecord[]): EtcdVoter[] {
  return nodes
    .filter((node) => node.control_plane)
    .map(({ name, ready }) => ({ name, id: '', healthy: ready, learner: false }));
}

export interface RemovalInputs {
  readonly names: readonly string[];
  readonly cluster: Cluster;
  readonly targets: readonly Target[];
  /** Empty if no member of etcd is to leave. */
  readonly voters: readonly EtcdVoter[];
  /** What each host that answered holds. */
  readonly reached: ReadonlyMap<string, Credentials>;
  readonly skipReset: boolean;
}

export function planRemoval(inputs: RemovalInputs): { refusals: string[]; removals: Removal[] } {
  const { cluster, targets, voters, reached, skipReset } = inputs;
  const removals = targets.map(({ node, host }): Removal => {
    const { name } = node;
    const held = skipReset ? undefined : reached.get(host);
    const isAnother =
      held !== undefined && ((held.caHash ?? cluster.caHash) !== cluster.caHash || (held.signsInAs ?? name) !== name);
    const voter = voters.find((each) => each.name === name);
    return {
      name,
      host,
      control_plane: node.control_plane,
      drains: cluster.nodes.includes(node),
      drain_waits: node.ready && held?.signsInAs === name && !isAnother,
      etcd_member: voter ? { id: voter.id } : null,
      reset: held !== undefined && !isAnother,
      etcd_dir: node.control_plane ? textAt(cluster.configuration, 'etcd', 'local', 'dataDir') : '',
      cert_dir: folderToEmpty(cluster),
      warning: isAnother
        ? `${host} is no longer the node ${name} of this cluster, so it was left alone.`
        : `${name} was not reset. Wipe it before it starts again, or its kubelet will register anew.`,
    };
  });
  // Members of etcd that are down go first: each of them makes the quorum larger and adds nothing to it.
  const isDown = ({ name }: Removal): number => Number(voters.some((voter) => voter.name === name && !voter.healthy));
  return { refusals: removalRefusals(inputs), removals: removals.toSorted((a, b) => isDown(b) - isDown(a)) };
}

function removalRefusals({ names, cluster, targets, voters, reached, skipReset }: RemovalInputs): string[] {
  const isLeaving = (name: string): boolean => targets.some(({ node }) => node.name === name);
  const unknown = unknownNames(names, targets);
  const endpoint = textAt(cluster.configuration, 'controlPlaneEndpoint');
  const behind = splitEndpoint(endpoint).host.toLowerCase();
  const controlPlane = cluster.nodes.some((node) => node.control_plane && !isLeaving(node.name))
    ? [
        ...(targets.some(({ host }) => host === cluster.delegate)
          ? ['no control-plane host that stays can answer for the cluster']
          : []),
        ...targets
          .filter(({ node }) => [node.name, ...node.addresses].includes(behind))
          .map(({ node }) => `every node reaches the API server at ${endpoint}, which is ${node.name} itself`),
      ]
    : ['that would remove the last control-plane host'];
  const staying = voters.filter(({ name, learner }) => !learner && !isLeaving(name));
  const named = (list: readonly EtcdVoter[]): string => list.map(({ name }) => name).join(', ');
  return [
    ...unknown.map(
      (name) => `${name} is not in the cluster, whose nodes are ${cluster.nodes.map((node) => node.name).join(', ')}`,
    ),
    ...controlPlane,
    ...(voters.length > 0 && !hasQuorum(staying)
      ? [
          `that would break etcd's quorum: of the members that stay (${named(staying)}), ${named(staying.filter(({ healthy }) => !healthy))} cannot serve; repair or remove that first`,
        ]
      : []),
    ...targets
      .filter(({ node, host }) => node.ready && !reached.has(host) && !skipReset)
      .map(
        ({ node, host }) =>
          `${node.name} is Ready, but ${host ? `${host} cannot be reached` : 'no host of this run is that node'}, so it would go on running; if it is gone for good, set remove_skip_reset=true`,
      ),
  ];
}
