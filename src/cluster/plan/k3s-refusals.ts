// Why a new node of k3s or k8e could not start, or could not join.
import { isLoopback, splitEndpoint } from '../addresses.js';
import { k3sEndpoint } from './k3s.js';
import { k8eHasCilium } from './k8e.js';
import { type Refusal, refuseIf, releaseOf, type Situation } from './model.js';

const ETCD_LABEL = 'node-role.kubernetes.io/etcd';

export function k3sRefusals(situation: Situation): Refusal[] {
  const { declared, cluster, membership, distribution } = situation;
  const { settings } = declared;
  const { name, steps } = distribution;
  if (steps !== 'k3s' || membership.member) return [];
  const release = releaseOf(situation);
  if (!cluster)
    return refuseIf(
      name === 'k8e' && release && settings.pod_network === 'builtin' && !k8eHasCilium(release),
      `k8e ${release} has no pod network of its own: set pod_network_manifest, or take a release from 1.35.1-20260328 on`,
      'versions',
    );
  return [
    ...refuseIf(
      isLoopback(splitEndpoint(k3sEndpoint(situation)).host) && !cluster.nodes.some((node) => node.control_plane),
      `no node is labelled as a server yet, so ${membership.name} has no address to join at: run again in a moment, or set control_plane_endpoint`,
    ),
    ...refuseIf(
      declared.isControlPlane &&
        !cluster.nodes.some(({ labels }) => ETCD_LABEL in labels) &&
        !settings.k3s_server_config['datastore-endpoint'],
      `${membership.name} cannot join as a server, since the cluster has no embedded etcd. If it runs on SQLite, restart ${name} on ` +
        `${cluster.delegate} with "cluster-init: true" in its config.yaml first. If it has a database, give datastore-endpoint in k3s_server_config`,
    ),
  ];
}
