// What a restore does with each host and each Node. It touches nothing.
import { hostList } from '../../../document/words.js';
import { joinEndpoint, splitEndpoint } from '../../addresses.js';
import { canBump, restoreTool } from '../../etcd/plan/restore.js';
import { stamp } from '../../etcd/plan/snapshot.js';
import { textAt } from '../../observe/documents.js';
import { SAFE_RESET } from '../../plan/membership.js';
import { versionOf } from '../../version.js';
import { OWN_ENDPOINT } from '../endpoint/address.js';
import type { BackedNode, Backup } from './backup.js';
import { RESTORE_PATHS } from './paths.js';
import { dataDirOf, type Holding } from './survey.js';

/**
 * `restores`: its own control plane gets the data. `founds`: it gets a new control plane around the data, since no host
 * has one that fits. `stays`: a worker that only restarts its kubelet. `joins`: it is reset if need be, and added later.
 */
export type Part = 'restores' | 'founds' | 'stays' | 'joins';

export const isNewNode = (part: Part | undefined): boolean => part === 'founds' || part === 'joins';

export interface RestoreInput {
  readonly backup: Backup;
  /** The hosts that could be read, in the inventory's order. */
  readonly holdings: readonly Holding[];
  /** The inventory's groups, whatever the run's limit. */
  readonly controlPlane: readonly string[];
  readonly workers: readonly string[];
  /** `kubernetes_version`, and `hosts_entries` by single names. */
  readonly version: string;
  readonly hostsEntries: Readonly<Record<string, string>>;
  /** The members of the running etcd that serve, by their peer addresses. */
  readonly serving: readonly { readonly name: string; readonly peerUrl: string }[];
  readonly now: Date;
}

export interface Turn {
  readonly part: Part;
  readonly node: string;
  /** Why a host that holds something of the cluster cannot keep it. Empty otherwise. */
  readonly misfit: string;
  /** Where its old data goes, and where its new data waits. */
  readonly kept: string;
  readonly unpacked: string;
  /** Makes its data from the snapshot. Empty unless it restores or founds. */
  readonly command: readonly string[];
}

export interface Restore {
  readonly refusals: string[];
  readonly warnings: string[];
  /** What the operator is asked to agree to. */
  readonly summary: string[];
  readonly turns: ReadonlyMap<string, Turn>;
  readonly deleted: string[];
}

const minorOf = (version: string): number => versionOf(version).minor;

/** Why a host cannot go on as the node that it is. Empty if it can. */
function misfitOf({ node, kubeletVersion, isControlPlane, plane }: Holding, { nodes, fit, cluster }: Backup): string {
  const known = nodes.find(({ name }) => name === node);
  if (node === null) return 'it has not finished a join';
  if (!known || known.isControlPlane !== isControlPlane) return 'it joined after the backup';
  if (minorOf(kubeletVersion) > minorOf(cluster.version)) return `its kubelet is of ${kubeletVersion}`;
  if (!isControlPlane) return '';
  if (!plane) return 'its control plane is not whole';
  if (plane.fit.image !== fit.image) return `it runs ${plane.fit.image}`;
  if (plane.fit.serviceAccounts !== fit.serviceAccounts) return 'it has another key for service accounts';
  return plane.fit.encryption === fit.encryption ? '' : 'it has other keys for encryption';
}

/** The address of the one old host that the endpoint leads to, if it leads to no balancer or relay. */
function pinnedAddress({ backup: { cluster, nodes }, hostsEntries, holdings }: RestoreInput): string | undefined {
  if (textAt(cluster.configuration, 'controlPlaneEndpoint') === OWN_ENDPOINT) return undefined;
  const { host } = splitEndpoint(cluster.endpoint);
  const address = hostsEntries[host] ?? cluster.hostsEntries[host] ?? host;
  const planes = nodes.flatMap((node) => (node.isControlPlane ? node.addresses : []));
  return [...planes, ...holdings.map((each) => each.address)].includes(address) ? address : undefined;
}

function partsOf(input: RestoreInput): Map<Holding, { part: Part; misfit: string }> {
  const { holdings, backup } = input;
  const planes = holdings.filter(({ isControlPlane }) => isControlPlane);
  const fits = (holding: Holding): boolean => misfitOf(holding, backup) === '';
  // The others join through the endpoint, so the host behind it must be among the first.
  const pinned = planes.find(({ address }) => address === pinnedAddress(input));
  const founder = (pinned ? fits(pinned) : planes.some(fits)) ? undefined : (pinned ?? planes[0]);
  return new Map(
    holdings.map((holding) => {
      const isLeftOut = founder && holding.isControlPlane && fits(holding);
      const misfit = isLeftOut ? `the endpoint leads to ${founder.host}` : misfitOf(holding, backup);
      const part = holding === founder ? 'founds' : misfit ? 'joins' : holding.isControlPlane ? 'restores' : 'stays';
      return [holding, { part, misfit: holding.holdsSomething ? misfit : '' }];
    }),
  );
}

const REVISIONS_A_SECOND = 10_000;

/**
 * Watchers must never see the revision go back, whichever backups were restored before this one. So it goes on from
 * a number that the clock gives, and that no cluster's writes catch up with.
 */
export function revisionBump({ revision }: Pick<Backup, 'revision'>, now: Date): number {
  return Math.max(1_000_000_000, Math.floor(now.getTime() / 1000) * REVISIONS_A_SECOND - revision);
}

function memberOf({ plane, name, address }: Holding, part: Part): { member: string; peerUrl: string } {
  return part === 'restores' && plane ? plane : { member: name, peerUrl: `https://${joinEndpoint(address, 2380)}` };
}

export function planRestore(input: RestoreInput): Restore {
  const { backup, now } = input;
  const parts = partsOf(input);
  const time = stamp(now);
  const getsData = (part: Part): boolean => part === 'restores' || part === 'founds';
  const peers = [...parts]
    .flatMap(([holding, { part }]) => (getsData(part) ? memberOf(holding, part) : []))
    .flatMap(({ member, peerUrl }) => peerUrl.split(',').map((url) => `${member}=${url}`));
  const turns = new Map(
    [...parts].map(([holding, { part, misfit }]): [string, Turn] => {
      const { member, peerUrl } = memberOf(holding, part);
      // Inside the data folder, which may be a mount point, so that a rename puts it in place.
      const unpacked = `${part === 'founds' ? dataDirOf(backup) : holding.dataDir}/unpacking`;
      const command = [
        ...[`${RESTORE_PATHS.programs}/${restoreTool(backup.etcd)}`, 'snapshot', 'restore'],
        ...[`${RESTORE_PATHS.work}/snapshot.db`, `--data-dir=${unpacked}`, `--name=${member}`],
        // The token gives the cluster a new id, so a member that still has the old data cannot mix in.
        ...[
          `--initial-advertise-peer-urls=${peerUrl}`,
          `--initial-cluster=${peers}`,
          `--initial-cluster-token=${time}`,
        ],
        ...(canBump(backup.etcd) ? [`--bump-revision=${revisionBump(backup, now)}`, '--mark-compacted'] : []),
      ];
      const node = part === 'restores' || part === 'stays' ? (holding.node ?? '') : holding.name;
      const kept = `${holding.dataDir}-before-restore-${time}`;
      return [holding.host, { part, node, misfit, kept, unpacked, command: getsData(part) ? command : [] }];
    }),
  );
  const { deleted, strays } = sortNodes(input, turns);
  return {
    refusals: refusalsOf(input, turns),
    warnings: warningsOf(input, strays),
    summary: summaryOf(input, turns, deleted),
    turns,
    deleted: deleted.map(({ name }) => name),
  };
}

/** A Node goes if it is no member of the new etcd, or is in the way of a host that joins. Others' workers stay. */
function sortNodes(
  { backup, holdings }: RestoreInput,
  turns: ReadonlyMap<string, Turn>,
): Record<'deleted' | 'strays', BackedNode[]> {
  const living = new Set([...turns.values()].flatMap(({ part, node }) => (part === 'joins' ? [] : node)));
  const anew = holdings.filter(({ host }) => isNewNode(turns.get(host)?.part));
  const taken = new Set(anew.flatMap(({ name, node, address }) => [name, node, address]));
  const others = backup.nodes.filter(({ name }) => !living.has(name));
  const goes = ({ name, addresses, isControlPlane }: BackedNode): boolean =>
    isControlPlane || [name, ...addresses].some((each) => taken.has(each));
  return { deleted: others.filter(goes), strays: others.filter((node) => !goes(node)) };
}

const KEYS = ['ca', 'front-proxy-ca', 'etcd/ca'].flatMap((name) => [`pki/${name}.crt`, `pki/${name}.key`]);

function refusalsOf(input: RestoreInput, turns: ReadonlyMap<string, Turn>): string[] {
  const { backup, holdings, controlPlane, version, serving } = input;
  const { cluster } = backup;
  const hosts = (test: (holding: Holding) => unknown): string =>
    hostList(holdings.filter(test).map(({ host }) => host));
  const isAnew = ({ host }: Holding): boolean => isNewNode(turns.get(host)?.part);
  const foreign = hosts(({ caHash, node }) => (caHash ? caHash !== cluster.caHash : node !== null));
  if (foreign) {
    return [
      `The backup is from another cluster than ${foreign}, which has another CA. If that is meant, reset it first ("${SAFE_RESET}").`,
    ];
  }
  const absent = hostList(controlPlane.filter((host) => !turns.has(host)));
  const misplaced = hosts(({ hasManifests, isControlPlane }) => hasManifests && !isControlPlane);
  const occupied = hosts(({ isControlPlane, hasData, holdsSomething }) => isControlPlane && hasData && !holdsSomething);
  const pinned = pinnedAddress(input);
  const isOurs = (peerUrl: string): boolean =>
    holdings.some(({ plane, address }) => plane?.peerUrl === peerUrl || peerUrl.includes(joinEndpoint(address, 2380)));
  const outsiders = serving.filter(({ peerUrl }) => !isOurs(peerUrl)).map(({ name }) => name);
  const hasFounder = [...turns.values()].some(({ part }) => part === 'founds');
  const lacking = KEYS.filter((name) => hasFounder && !backup.files.has(name));
  const anew = hosts(isAnew);
  return [
    controlPlane.length === 0 && 'kube_control_plane has no host.',
    absent &&
      `A restore needs every control-plane host, and ${absent} cannot be read or is outside --limit. Take a host that is gone for good out of the inventory, and keep it powered off.`,
    misplaced && `${misplaced} holds a control plane, but is not in kube_control_plane. Put it there, or reset it.`,
    !absent &&
      outsiders.length > 0 &&
      `${hostList(outsiders)} serves the present etcd, and would go on with the old data. Put it in kube_control_plane, or power it off.`,
    occupied && `${occupied} has data in ${dataDirOf(backup)} that is not this cluster's. Move it away.`,
    !absent &&
      pinned &&
      !holdings.some(({ isControlPlane, address }) => isControlPlane && address === pinned) &&
      `The cluster's endpoint ${cluster.endpoint} leads to ${pinned}, and no control-plane host has that address. Give it to one${cluster.endpoint.includes(pinned) ? '' : ', or give the name another in hosts_entries'}.`,
    anew &&
      version &&
      version !== cluster.version &&
      `kubernetes_version is ${version}, but ${anew} must get the backup's ${cluster.version}. Run with -e kubernetes_version=${cluster.version}, and upgrade afterwards.`,
    lacking.length > 0 && `The backup lacks ${lacking.join(', ')}, so it cannot give a host a new control plane.`,
  ].filter((each): each is string => Boolean(each));
}

function warningsOf({ backup, workers, holdings }: RestoreInput, strays: readonly BackedNode[]): string[] {
  const read = new Set(holdings.map(({ host }) => host));
  const unread = hostList(workers.filter((host) => !read.has(host)));
  const names = strays.map(({ name }) => name);
  return [
    !canBump(backup.etcd) &&
      `etcd ${backup.etcd} cannot raise its revision, so that goes back to the backup's. The kubelets and the control plane are restarted. Restart the pods that watch the API, such as kube-proxy, CoreDNS and operators.`,
    unread && `${unread} cannot be read or is outside --limit. Restart its kubelet after the restore.`,
    names.length > 0 &&
      `No host of this run is the node ${hostList(names)}, which the backup has. If it is gone, take it out with playbooks/remove-node.yaml -e remove_nodes=${names.join(',')}.`,
  ].filter((each): each is string => Boolean(each));
}

function summaryOf(
  { backup, holdings }: RestoreInput,
  turns: ReadonlyMap<string, Turn>,
  deleted: readonly BackedNode[],
): string[] {
  const byText = new Map<string, string[]>();
  for (const { host, hasData, isControlPlane } of holdings) {
    const { part, misfit, kept } = turns.get(host) as Turn;
    const does = {
      restores: 'stops its control plane, and starts it on the restored data',
      founds: 'gets a new control plane on the restored data',
      stays: 'restarts its kubelet',
      joins: `joins as ${isControlPlane ? 'a control-plane host' : 'a worker'}`,
    }[part];
    const text = `${misfit && `is reset, since ${misfit}, and `}${does}${hasData && isControlPlane ? `; its present data goes to ${kept}` : ''}`;
    byText.set(text, [...(byText.get(text) ?? []), host]);
  }
  const when = backup.taken.toISOString().replace(/T(.*)\.000Z/, ' $1 UTC');
  return [
    `The cluster goes back to ${when}, as ${backup.host} saved it (Kubernetes ${backup.cluster.version}). What was written since is lost.`,
    ...[...byText].map(([text, hosts]) => `${hostList(hosts)}  ${text}`),
    ...(deleted.length > 0
      ? [`These Nodes of the backup are deleted: ${hostList(deleted.map(({ name }) => name))}`]
      : []),
  ];
}
