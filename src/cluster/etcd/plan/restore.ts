import { isBefore } from '../../version.js';
import { type Group, leftOut, type Participant, type Verdict } from '../model.js';
import { releaseFolder } from '../release.js';
import { caKeeper } from './ca.js';
import { initialCluster } from './declare.js';
import { clashes } from './preflight.js';
import { stamp } from './snapshot.js';

export interface RestoreInput {
  readonly group: Group;
  readonly participants: readonly Participant[];
  readonly inventory: readonly string[];
  /** `host` is empty for a file on the controller. */
  readonly snapshot: { readonly file: string; readonly host: string; readonly isOnController: boolean };
  /** TLS is on, and the user names no CA. */
  readonly needsOwnCa: boolean;
  readonly revisionBump: number;
  readonly now: Date;
}

export type Restore = Verdict & {
  time: string;
  /** By host: the folder to unpack in, and the command that makes its data from the snapshot there. */
  unpacking: Record<string, { folder: string; command: string[] }>;
};

export const canBump = (version: string): boolean =>
  !isBefore(version, isBefore(version, '3.5.0') ? '3.4.27' : '3.5.10');

/** The program of a release that restores a snapshot. */
export const restoreTool = (version: string): string => (isBefore(version, '3.5.0') ? 'etcdctl' : 'etcdutl');

export function planRestore(input: RestoreInput): Restore {
  const { participants, revisionBump } = input;
  const time = stamp(input.now);
  const peers = initialCluster(participants.map(({ identity }) => identity));
  const bumps = ({ declared }: Participant): boolean => revisionBump > 0 && canBump(declared.version);
  const unpacking = participants.map((participant) => {
    const { host, identity, declared } = participant;
    // Inside the data folder, which may be a mount point, so that a rename puts it in place.
    const folder = `${identity.data_dir}/unpacking`;
    const tool = `${releaseFolder(declared.version)}/${restoreTool(declared.version)}`;
    const command = [
      ...[tool, 'snapshot', 'restore', `${folder}/snapshot.db`, `--data-dir=${folder}/data`],
      ...[`--name=${identity.name}`, `--initial-advertise-peer-urls=${identity.peer_url}`],
      // The token gives the cluster a new id, so a member that still has the old data cannot mix in.
      ...[`--initial-cluster=${peers}`, `--initial-cluster-token=${time}`],
      ...(bumps(participant) ? [`--bump-revision=${revisionBump}`, '--mark-compacted'] : []),
    ];
    return [host, { folder, command }] as const;
  });
  const goesBack = "The revision goes back to the snapshot's. Restart clients that cache, such as kube-apiserver.";
  return {
    refusals: restoreRefusals(input),
    warnings: participants.every(bumps) ? [] : [goesBack],
    time,
    unpacking: Object.fromEntries(unpacking),
  };
}

function restoreRefusals({ group, participants, inventory, snapshot, needsOwnCa }: RestoreInput): string[] {
  const refusals = clashes(group, participants);
  if (!snapshot.file) refusals.push('name the snapshot with -e etcd_snapshot_file=FILE');
  else if (!snapshot.host && !snapshot.isOnController) {
    refusals.push(
      `${snapshot.file} is not a file on the controller; if it is on a member, name that with -e etcd_snapshot_host=HOST`,
    );
  }
  if (snapshot.host && !inventory.includes(snapshot.host)) {
    refusals.push(`etcd_snapshot_host is ${snapshot.host}, which is not in the inventory`);
  }
  const absent = leftOut(group, participants);
  if (absent.length > 0) {
    refusals.push(
      `a restore needs every host of the group, and this run leaves out ${absent.join(', ')}; take a host that is gone for good out of the group`,
    );
  }
  if (needsOwnCa && !caKeeper(group) && group.hosts.some(({ trusts }) => trusts)) {
    refusals.push(
      'the members trust a CA that tsplay does not keep, and their clients would not accept a new one: set etcd_ca_cert_file and etcd_ca_key_file',
    );
  }
  return refusals;
}
