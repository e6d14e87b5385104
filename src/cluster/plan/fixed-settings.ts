// Settings that a cluster took at its creation, or a node when it joined, and that are now declared otherwise.
import { own, type Value } from '../../document/value.js';
import { hasExternalEtcd } from '../observe/cluster.js';
import { isChangeable } from '../reconfigure/declared.js';
import { AT_CREATION } from '../settings/effects.js';
import { byFlagName } from './extra-args.js';
import { k3sClusterConfig, k3sEndpoint } from './k3s.js';
import { declaredConfiguration } from './kubeadm.js';
import { isEmpty, merged } from './merge.js';
import { type Mismatch, mismatches } from './mismatches.js';
import type { Difference, Situation } from './model.js';

const SETTING_OF_KEY: Readonly<Record<string, Difference['setting']>> = {
  imageRepository: 'kubernetes_image_repository',
  clusterName: 'cluster_name',
  controlPlaneEndpoint: 'control_plane_endpoint',
  'networking.podSubnet': 'pod_subnet',
  'networking.serviceSubnet': 'service_subnet',
  'networking.dnsDomain': 'dns_domain',
};

const NO_PROXY = "The cluster has no kube-proxy of kubeadm's. Take the setting out.";

function wayOut(key: string): string {
  if (isChangeable(key))
    return 'The control plane does not run as static pods. Change it where it runs, and in the ConfigMap kubeadm-config.';
  if (/^(dns|proxy)\.|image(Tag|Repository)$/.test(key))
    return 'kubeadm takes it at an upgrade. Set it in the ConfigMap kubeadm-config too, and it runs from the next one.';
  return AT_CREATION.how;
}

export function clusterDifferences({ declared: { settings }, cluster }: Situation): Difference[] {
  if (!cluster || isEmpty(cluster.configuration)) return [];
  const configuration = merged(
    { imageRepository: settings.kubernetes_image_repository },
    declaredConfiguration(settings),
  );
  const of = (setting: Difference['setting'], found: readonly (Mismatch & { refusal?: string })[]): Difference[] =>
    found.map((each) => ({ setting, of: 'cluster', ...each }));
  // An endpoint may be declared by the address that hosts_entries gives its name.
  const reached = (endpoint: Value): string =>
    String(endpoint).replace(/^[^:]+/, (name) => own(settings.hosts_entries, name) ?? name);
  const proxy = settings.kube_proxy_configuration;
  const stacked = settings.etcd_external && !hasExternalEtcd(cluster);
  const builtin = settings.pod_network === 'none' && cluster.podNetwork !== '';
  return [
    ...mismatches(byFlagName(configuration), byFlagName(cluster.configuration))
      .filter((each) => each.key !== 'controlPlaneEndpoint' || reached(each.declared) !== reached(each.running))
      .filter(({ key }) => !cluster.hasStaticPods || !isChangeable(key))
      .flatMap((each) => {
        const setting = SETTING_OF_KEY[each.key];
        return setting
          ? of(setting, [each])
          : of('kubeadm_cluster_configuration', [{ ...each, refusal: wayOut(each.key) }]);
      }),
    ...of(
      'kube_proxy_configuration',
      !cluster.proxy && !isEmpty(proxy)
        ? [{ key: 'kube-proxy', declared: proxy, running: null, refusal: NO_PROXY }]
        : [],
    ),
    ...of('etcd_external', stacked ? [{ key: 'etcd_external', declared: true, running: false }] : []),
    ...of('pod_network', builtin ? [{ key: 'pod_network', declared: 'none', running: 'builtin' }] : []),
  ];
}

/** What k3s and k8e were given in config.yaml. */
export function joinedDifferences(situation: Situation): Difference[] {
  const { declared, host, membership } = situation;
  if (!membership.member || !host.k3s) return [];
  const of = (setting: Difference['setting'], found: readonly Mismatch[]): Difference[] =>
    found.map((each) => ({ setting, of: 'node', ...each }));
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
