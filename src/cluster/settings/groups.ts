// The settings that each job reads, with the checks of their combinations.
import { overlap } from '../addresses.js';
import { etcdSettings } from '../etcd/settings.js';
import { BACKUP, BACKUP_CHECKS } from '../upkeep/backup/settings.js';
import { CERTIFICATES, CERTIFICATES_CHECKS } from '../upkeep/certificates/settings.js';
import { ENDPOINT, ENDPOINT_CHECKS } from '../upkeep/endpoint/settings.js';
import { IMAGES, IMAGES_CHECKS } from '../upkeep/images/settings.js';
import { API_SERVER, oidcFaults } from './api-server.js';
import { FETCH, SOURCES, VERSIONS } from './binaries.js';
import { CONTAINERD } from './containerd.js';
import { declaredFileReader, findDeclaredFile } from './files.js';
import { CLUSTER, hostsIn, IDENTITY } from './kubernetes.js';
import { APPLY, DRAIN, JOB, REMOVAL, UPGRADE } from './lifecycle.js';
import { K3S, KUBEADM, NODE, OS, PREFLIGHT } from './node.js';
import { PROXY } from './proxy.js';
import { registryFaults } from './registries.js';
import { group, setting, type ValuesOf } from './setting.js';
import { type Fault, several, version } from './shape.js';

const unless = (sound: unknown, name: string, message: string, fix: string): Fault[] =>
  sound ? [] : [{ path: [name], message, fix }];

const needs = (given: unknown, name: string, message: string, fix: string): Fault[] =>
  given ? [] : [{ path: [name], message, fix, missing: true }];

const { kubernetes_distribution, kubernetes_version, kubernetes_api_timeout, host_read_timeout } = CLUSTER;

/** What is needed to ask the cluster, before there are facts. */
export const askSettings = group(
  { kubernetes_distribution, kubernetes_api_timeout, host_read_timeout, cluster_must_exist: JOB.cluster_must_exist },
  [
    (_, scope) =>
      needs(
        hostsIn(scope, 'kube_control_plane').length > 0,
        'kube_control_plane',
        'has no host',
        'Put the control-plane hosts in that group of the inventory.',
      ),
  ],
);

export const identitySettings = group(IDENTITY);

export const sourceSettings = group(SOURCES);

export const drainSettings = group(DRAIN);

export const nodeSettings = group(
  {
    ...CLUSTER,
    ...NODE,
    ...PREFLIGHT,
    ...OS,
    ...CONTAINERD,
    ...PROXY,
    ...KUBEADM,
    ...API_SERVER,
    ...K3S,
    ...APPLY,
    ...SOURCES,
    ...VERSIONS,
    ...DRAIN,
    ...UPGRADE,
    ...JOB,
    ...ENDPOINT,
    ...CERTIFICATES,
    ...BACKUP,
    ...IMAGES,
  },
  [
    ...ENDPOINT_CHECKS,
    ...CERTIFICATES_CHECKS,
    ...BACKUP_CHECKS,
    ...IMAGES_CHECKS,
    (values, scope) =>
      registryFaults(values.registries, declaredFileReader(scope), values.kubernetes_distribution === 'kubeadm'),
    ({ kubernetes_distribution: name, container_runtimes, containerd_default_runtime: chosen }) => [
      ...unless(
        name === 'kubeadm' || Object.keys(container_runtimes).length === 0,
        'container_runtimes',
        `has no effect under ${name}`,
        'It finds the runtimes on the PATH by itself.',
      ),
      ...unless(
        name === 'kubeadm' || !chosen,
        'containerd_default_runtime',
        `has no effect under ${name}`,
        'Set default-runtime in k3s_server_config and k3s_agent_config.',
      ),
    ],
    (values, scope) => oidcFaults(values, declaredFileReader(scope)),
    (values) =>
      (['audit_policy', 'oidc', 'encryption_secret', 'kube_proxy_configuration'] as const).flatMap((name) =>
        unless(
          values.kubernetes_distribution === 'kubeadm' || Object.keys(values[name] ?? {}).length === 0,
          name,
          `has no effect under ${values.kubernetes_distribution}`,
          'Use its own flags, such as kube-apiserver-arg or secrets-encryption, in k3s_server_config.',
        ),
      ),
    ({ pod_subnet, service_subnet }) => {
      const [pods = [], services = []] = [pod_subnet, service_subnet].map((list) => list.split(',').filter(Boolean));
      const shared = services.find((service) => pods.some((pod) => overlap(pod, service)));
      return unless(
        !shared,
        'service_subnet',
        `${shared} overlaps pod_subnet ${pod_subnet}`,
        'Give each its own range.',
      );
    },
    ({ pod_network, pod_network_manifest }) =>
      unless(
        pod_network === 'none' || !pod_network_manifest,
        'pod_network',
        'is builtin, but there is a pod_network_manifest',
        'Keep one.',
      ),
    ({ pod_network_manifest: name, cluster_must_exist }, scope) =>
      unless(
        cluster_must_exist || !name || findDeclaredFile(name, scope),
        'pod_network_manifest',
        `names ${name}, but there is no such file`,
        'Put it beside the inventory or the playbook.',
      ),
    (values) =>
      needs(
        !values.prepare_upgrade || values.prepare_apply || values.kubernetes_version,
        'kubernetes_version',
        'is not set',
        'Set it to the version to upgrade to.',
      ),
    ({ node_taints }) => {
      const names = node_taints.map((taint) => taint.replace(/=.*:/, ':'));
      const twice = names.find((name, index) => node_taints[names.indexOf(name)] !== node_taints[index]);
      return unless(!twice, 'node_taints', `gives ${twice} two values`, 'Keep one.');
    },
  ],
);

export type Settings = ValuesOf<typeof nodeSettings.settings>;

export const removalSettings = group({ ...REMOVAL, ...DRAIN, kubernetes_api_timeout }, [
  ({ remove_nodes }) =>
    needs(remove_nodes.length > 0, 'remove_nodes', 'names no node', 'Name them, as in -e remove_nodes=node3,node4.'),
]);

export const fetchSettings = group(
  {
    ...SOURCES,
    ...VERSIONS,
    ...FETCH,
    kubernetes_distribution,
    kubernetes_version: setting({ ...kubernetes_version, shape: several(version), default: [] }),
    containerd_extra_config: CONTAINERD.containerd_extra_config,
    etcd_version: etcdSettings.settings.etcd_version,
    etcd_download_url: etcdSettings.settings.etcd_download_url,
  },
  [
    ({ artifact_dir }) => needs(artifact_dir, 'artifact_dir', 'is not set', 'Set it to the folder to fill.'),
    (values) =>
      needs(values.kubernetes_version.length > 0, 'kubernetes_version', 'is not set', 'Set it, as in "1.34.3".'),
  ],
);
