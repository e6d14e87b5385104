// The settings as single values, in the words of the programs that hold them.
import { type Dict, isDict } from '../../document/value.js';
import type { Leaf } from '../observe/applied.js';
import type { Settings } from '../settings/groups.js';
import { apiServerLayers } from './api-server.js';
import { keyed } from './keyed.js';
import { idOf, leavesOf } from './tree.js';

/** A later layer wins. */
function layered(layers: readonly (readonly [keyof Settings, Dict])[]): Leaf[] {
  const all = layers.flatMap(([setting, tree]) => leavesOf(tree).map((leaf) => ({ setting, ...leaf })));
  return [...new Map(all.map((leaf) => [idOf(leaf), leaf])).values()];
}

const CHANGEABLE =
  /^(apiServer|controllerManager|scheduler|featureGates|etcd\.local\.(extraArgs|extraEnvs|\w+CertSANs)|\w+ValidityPeriod)(\.|$)/;

/** A component may start with another value of these, and then lose its data, its peers or its addresses. */
const FIXED_FLAGS = [
  /^etcd\.local\.extraArgs\.(name|data-dir|wal-dir|initial-advertise-peer-urls|force-new-cluster)$/,
  /^apiServer\.extraArgs\.(advertise-address|secure-port|etcd-prefix|service-cluster-ip-range)$/,
  /^controllerManager\.extraArgs\.(cluster-cidr|service-cluster-ip-range|node-cidr-mask-size(-ipv[46])?)$/,
];

/** Whether a key of the ClusterConfiguration, written with dots, can change on a running cluster. */
export const isChangeable = (key: string): boolean =>
  CHANGEABLE.test(key) && !FIXED_FLAGS.some((each) => each.test(key));

/** Those of the ClusterConfiguration that can change. */
export function clusterLeaves(settings: Settings, encrypts?: boolean): Leaf[] {
  const own = keyed(settings.kubeadm_cluster_configuration);
  return layered([...apiServerLayers(settings, encrypts), ['kubeadm_cluster_configuration', own]]).filter(
    ({ path, value }) => isChangeable(path.join('.')) && value !== null,
  );
}

const isKey = ({ path }: Leaf): boolean => !['apiVersion', 'kind'].includes(path[0] ?? '');

export function kubeletLeaves({ kubeadm_kubelet_configuration, kubeadm_patches }: Settings): Leaf[] {
  const patches = kubeadm_patches.flatMap(({ target, patch }) =>
    target === 'kubeletconfiguration' && isDict(patch) ? [['kubeadm_patches', patch] as const] : [],
  );
  return layered([['kubeadm_kubelet_configuration', kubeadm_kubelet_configuration], ...patches]).filter(isKey);
}

export const flagLeaves = (settings: Settings): Leaf[] =>
  layered([['kubelet_extra_args', settings.kubelet_extra_args]]);

export const proxyLeaves = (settings: Settings): Leaf[] =>
  layered([['kube_proxy_configuration', settings.kube_proxy_configuration]]).filter(isKey);
