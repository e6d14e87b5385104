// Settings that a cluster took at its creation, or a node when it joined, and that are now declared otherwise.
import { isDeepStrictEqual } from 'node:util';
import { type Dict, own, type Value } from '../../document/value.js';
import { hasExternalEtcd } from '../observe/cluster.js';
import { byFlagName } from './extra-args.js';
import { k3sClusterConfig, k3sEndpoint } from './k3s.js';
import { declaredConfiguration, KUBELET_PATCH, patchFiles } from './kubeadm.js';
import { isEmpty, merged } from './merge.js';
import { canonical, type Mismatch, mismatches } from './mismatches.js';
import type { Difference, Situation } from './model.js';

const SETTING_OF_KEY: Readonly<Record<string, Difference['setting']>> = {
  imageRepository: 'kubernetes_image_repository',
  clusterName: 'cluster_name',
  controlPlaneEndpoint: 'control_plane_endpoint',
  'networking.podSubnet': 'pod_subnet',
  'networking.serviceSubnet': 'service_subnet',
  'networking.dnsDomain': 'dns_domain',
};

export function clusterDifferences({ declared: { settings }, cluster, host }: Situation): Difference[] {
  if (!cluster || isEmpty(cluster.configuration)) return [];
  const configuration = merged(
    { imageRepository: settings.kubernetes_image_repository },
    declaredConfiguration(settings),
  );
  const of = (setting: Difference['setting'], found: readonly Mismatch[]): Difference[] =>
    found.map((each) => ({ setting, of: 'cluster', ...each }));
  // An endpoint may be declared by the address that hosts_entries gives its name.
  const reached = (endpoint: Value): string =>
    String(endpoint).replace(/^[^:]+/, (name) => own(settings.hosts_entries, name) ?? name);
  const kubelet = (running: Dict): Mismatch[] =>
    mismatches(settings.kubeadm_kubelet_configuration, running, 'kubeadm_kubelet_configuration.');
  // Kubespray keeps the kubelet's settings in each node's file, and not in the cluster.
  const notOnHost = host.kubelet.config && kubelet(host.kubelet.config).map(({ key }) => key);
  const stacked = settings.etcd_external && !hasExternalEtcd(cluster);
  const builtin = settings.pod_network === 'none' && cluster.podNetwork !== '';
  return [
    ...mismatches(byFlagName(configuration), byFlagName(cluster.configuration))
      .filter((each) => each.key !== 'controlPlaneEndpoint' || reached(each.declared) !== reached(each.running))
      .flatMap((each) => of(SETTING_OF_KEY[each.key] ?? 'kubeadm_cluster_configuration', [each])),
    ...of(
      'kubeadm_kubelet_configuration',
      kubelet(cluster.kubelet).filter(({ key }) => notOnHost?.includes(key) ?? true),
    ),
    ...of('etcd_external', stacked ? [{ key: 'etcd_external', declared: true, running: false }] : []),
    ...of('pod_network', builtin ? [{ key: 'pod_network', declared: 'none', running: 'builtin' }] : []),
  ];
}

/** `upgrading` is set if this run is about to give the node its patches. */
export function joinedDifferences(situation: Situation, upgrading: boolean): Difference[] {
  const { declared, host, membership } = situation;
  if (!membership.member) return [];
  const of = (setting: Difference['setting'], found: readonly Mismatch[]): Difference[] =>
    found.map((each) => ({ setting, of: 'node', ...each }));
  if (host.k3s) {
    const { config } = host.k3s;
    const server =
      declared.settings.control_plane_endpoint && 'server' in config
        ? { server: `https://${k3sEndpoint(situation)}` }
        : undefined;
    const shaping = declared.isControlPlane ? Object.entries(k3sClusterConfig(situation)) : [];
    return [
      ...of('control_plane_endpoint', mismatches({ ...server }, config)),
      ...shaping.flatMap(([setting, keys]) => of(setting as Difference['setting'], mismatches(keys, config))),
    ];
  }
  // A worker has only a kubelet to patch.
  const patches = (files: readonly (readonly [string, Value])[]): Dict =>
    Object.fromEntries(files.filter(([file]) => declared.isControlPlane || file.startsWith('kubeletconfiguration')));
  const inOrder = (files: Dict): unknown =>
    Object.keys(files)
      .sort()
      .map((file) => [file.replace(/\d+\+/, '+'), canonical(files[file] ?? null)]);
  const [wanted, given] = [
    patches(patchFiles(declared.settings).map(({ file, patch }) => [file, patch])),
    patches([...host.patches].filter(([file]) => file !== KUBELET_PATCH)),
  ];
  const { flags } = host.kubelet;
  return [
    ...of(
      'kubelet_extra_args',
      flags ? mismatches(declared.settings.kubelet_extra_args, flags, 'kubelet_extra_args.') : [],
    ),
    ...of(
      'kubeadm_patches',
      upgrading || isDeepStrictEqual(inOrder(wanted), inOrder(given))
        ? []
        : [{ key: 'kubeadm_patches', declared: wanted, running: given }],
    ),
  ];
}

/** A member keeps its name and its address. */
export function identityDifferences({ membership: { identity, node, member } }: Situation): Difference[] {
  if (!node || !member) return [];
  const { name, address } = identity;
  const difference = (setting: 'node_name' | 'node_ip', declared: string, running: string): Difference => ({
    setting,
    key: setting,
    of: 'node',
    declared,
    running,
  });
  return [
    ...(name && name.toLowerCase() !== node.name ? [difference('node_name', name.toLowerCase(), node.name)] : []),
    ...(address && !node.addresses.includes(address)
      ? [difference('node_ip', address, node.addresses.join(', '))]
      : []),
  ];
}
