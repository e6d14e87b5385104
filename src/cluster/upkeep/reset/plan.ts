// Whether the hosts of a run are one cluster, and what resetting it does. It touches nothing.
import { hostList, when } from '../../../document/words.js';
import { SAFE_RESET } from '../../plan/membership.js';
import type { Held } from './survey.js';

export interface Reset {
  readonly refusals: string[];
  /** What the operator is asked to agree to. Empty if there is nothing to reset. */
  readonly summary: string[];
}

/** `controlPlane` and `all` are the inventory's, whatever the run's limit. */
export function planReset(
  held: ReadonlyMap<string, Held>,
  controlPlane: readonly string[],
  all: readonly string[],
): Reset {
  const hosts = (test: (each: Held, host: string) => unknown): string =>
    hostList([...held].flatMap(([host, each]) => (test(each, host) ? host : [])));
  const witness = controlPlane.find((host) => held.get(host)?.caHash);
  const caHash = held.get(witness ?? '')?.caHash;
  const foreign = hosts((each) => each.caHash !== null && each.caHash !== caHash);
  const other = hosts((each) => each.other);
  const due = hosts((each) => each.holdsSomething);
  const withData = hosts(({ folders }) => folders.etcd_dir);
  const absent = hostList(all.filter((host) => !held.has(host)));
  return {
    refusals: [
      ...when(
        other,
        `${other} is a node of another distribution. Check kubernetes_distribution, or leave it out with --limit.`,
      ),
      ...when(
        foreign && witness,
        `${foreign} is a node of another cluster than ${witness}. Leave it out with --limit.`,
      ),
      ...when(
        foreign && !witness,
        `No control-plane host of this run holds a cluster, so there is no telling whose node ${foreign} is. If its cluster runs, use playbooks/remove-node.yaml. If not, reset it on the host (with kubeadm, "${SAFE_RESET}").`,
      ),
    ],
    summary: due
      ? [
          `${due}  loses its pods, its keys and its place in the cluster`,
          ...when(withData, `${withData}  loses etcd's data: every object of the cluster`),
          ...when(absent, `${absent}  is not in this run, and stays a node of a cluster that is gone`),
          ...when(
            hosts((each) => each.hasExternalEtcd),
            'The external etcd keeps its data. A new cluster needs an empty one.',
          ),
          'Backups, volumes, images, programs and the settings of the OS stay.',
        ]
      : [],
  };
}
