// What ought to be running on a member, and is not.
import { type Cluster, hasExternalEtcd } from '../observe/cluster.js';
import type { Kubelet } from '../observe/kubelet.js';
import { COMPONENTS, type Component, type Running } from '../observe/running.js';
import type { Difference, Situation } from '../plan/model.js';

/** The static pods that a control-plane host must run. None where something else serves the API on it. */
export function expectedComponents(running: Running, cluster: Cluster): Component[] {
  const { manifests, servesApi } = running;
  if (manifests.size === 0 && servesApi) return [];
  return COMPONENTS.filter((name) => name !== 'etcd' || !hasExternalEtcd(cluster));
}

/** With no data, an etcd from a fresh manifest would found a cluster of its own. */
const NO_ETCD = "Put this host's own etcd.yaml back in /etc/kubernetes/manifests, or remove the node and add it again.";

const unhealthy = (component: Difference['component'], key: string, running: string, declared: string): Difference => ({
  ...{ setting: null, of: 'node' },
  ...{ component, key, running, declared },
});

/** Empty if it runs. */
export function kubeletFault({ failing, flags }: Kubelet, { kubelet: { crashing, lastError } }: Running): string {
  if (failing || crashing) return `failing${lastError && `: ${lastError}`}`;
  return flags ? '' : 'stopped';
}

export function healthDifferences(
  { host, membership: { node }, distribution }: Situation,
  cluster: Cluster,
): Difference[] {
  const { kubelet, running } = host;
  const isKubeadm = distribution.steps === 'kubeadm';
  const missing = isKubeadm && node?.control_plane ? expectedComponents(running, cluster) : [];
  const state = kubeletFault(kubelet, running);
  const ofKubelet = isKubeadm && state ? [unhealthy('kubelet', 'service', state, 'running')] : [];
  return [
    ...(host.reconfiguring.length > 0 ? [unhealthy('rollout', 'the last apply', 'cut off', 'finished')] : []),
    ...ofKubelet,
    ...(node?.ready || ofKubelet.length > 0 ? [] : [unhealthy('kubelet', 'node', 'NotReady', 'Ready')]),
    ...missing
      .filter((name) => !running.processes.has(name) || !running.manifests.has(name))
      .map((name) => {
        const hasManifest = running.manifests.has(name);
        const found = unhealthy(name, 'static pod', hasManifest ? 'not running' : 'missing', 'running');
        return name === 'etcd' && !hasManifest ? { ...found, refusal: NO_ETCD } : found;
      }),
  ];
}
