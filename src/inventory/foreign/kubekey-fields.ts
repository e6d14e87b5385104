// KubeKey's settings that are translated by their form alone, and the values of the others that need no warning.
import { isIP } from 'node:net';
import {
  API_SERVER,
  API_SERVER_FLAGS,
  CONTROLLER_FLAGS,
  type Field,
  type Form,
  flags,
  gates,
  gatesText,
  ignored,
  integer,
  KUBELET,
  mapping,
  SCHEDULER_FLAGS,
  text,
  texts,
  untranslated,
} from './forms.js';

/** The endpoint's name if the file gives none. */
export const KUBEKEY_ENDPOINT = 'lb.kubesphere.local';

/** Lines of a hosts file, as `name: address`. A name with two addresses has no such form. */
export const hostsLines: Form<Record<string, string>> = (value) => {
  const lines = text(value)
    ?.split('\n')
    .map((line) => line.replace(/#.*/, '').trim()) ?? ['?'];
  const pairs = lines
    .filter(Boolean)
    .map((line) => line.split(/\s+/))
    .map(([address = '', ...names]) => [names.join(' '), address] as const);
  const entries = Object.fromEntries(pairs);
  const isSound = pairs.every(
    ([names, address]) => isIP(address) && /^\w[\w. -]*$/.test(names) && entries[names] === address,
  );
  return isSound ? entries : undefined;
};

/** Under `spec`, in versions 1 to 3. */
export const KUBEKEY_FIELDS: readonly Field[] = [
  ['kubernetes.kubeletArgs', 'kubelet_extra_args', flags],
  untranslated('kubernetes.proxyMode', 'iptables'),
  untranslated('kubernetes.masqueradeAll', false),
  untranslated('kubernetes.disableKubeProxy', false),
  untranslated('kubernetes.autoRenewCerts', false),
  untranslated('kubernetes.nodelocaldns', false),
  untranslated('kubernetes.nvidiaRuntime', false),
  untranslated('kubernetes.containerRuntimeEndpoint', 'unix:///run/containerd/containerd.sock'),
  untranslated('kubernetes.maxPods', 0, 110),
  untranslated('kubernetes.nodeCidrMaskSize', 0, 24),
  untranslated('kubernetes.nodeCidrMaskSizeIPv6', 0, 64),
  untranslated('network.plugin', 'none'),
  untranslated('etcd.type', 'kubeadm'),
];

/** Those that k3s and k8e have nothing for. */
export const KUBEKEY_KUBEADM_FIELDS: readonly Field[] = [
  ['kubernetes.maxPods', `${KUBELET}.maxPods`, integer, 0, 110],
  ['kubernetes.podPidsLimit', `${KUBELET}.podPidsLimit`, integer, 0, -1],
  ['kubernetes.featureGates', `${KUBELET}.featureGates`, gates],
  ['kubernetes.kubeletConfiguration', KUBELET, mapping],
  ['kubernetes.apiserverCertExtraSans', `${API_SERVER}.certSANs`, texts],
  ['kubernetes.nodeCidrMaskSize', `${CONTROLLER_FLAGS}.node-cidr-mask-size-ipv4`, text, 0, 24],
  ['kubernetes.apiserverArgs', API_SERVER_FLAGS, flags],
  ['kubernetes.controllerManagerArgs', CONTROLLER_FLAGS, flags],
  ['kubernetes.schedulerArgs', SCHEDULER_FLAGS, flags],
  ...[API_SERVER_FLAGS, CONTROLLER_FLAGS, SCHEDULER_FLAGS].map(
    (program): Field => ['kubernetes.featureGates', `${program}.feature-gates`, gatesText],
  ),
];

/** In version 4's Config, and in the `vars` and hosts of its Inventory. */
export const KUBEKEY_4_FIELDS: readonly Field[] = [
  ['kubernetes.kube_version', 'kubernetes_version', text],
  ['kubernetes.cluster_name', 'cluster_name', text],
  ['kubernetes.image_repository', 'kubernetes_image_repository', text],
  ['kubernetes.custom_labels', 'node_labels', flags],
  ['cni.pod_cidr', 'pod_subnet', text],
  ['cni.service_cidr', 'service_subnet', text],
  ['dns.domain', 'dns_domain', text],
  ['cri.containerd_version', 'containerd_default_version', text],
  ['cri.runc_version', 'runc_default_version', text],
  ['cri.containerd.data_root', 'containerd_root', text],
  ['cni.cni_plugins_version', 'cni_plugins_version', text],
  ['kubernetes.kubelet.extra_args', 'kubelet_extra_args', flags],
  ['kubernetes.kubelet.max_pods', `${KUBELET}.maxPods`, integer, 110],
  ['kubernetes.kubelet.pod_pids_limit', `${KUBELET}.podPidsLimit`, integer, -1],
  ['kubernetes.kubelet.container_log_max_size', `${KUBELET}.containerLogMaxSize`, text, '10Mi'],
  ['kubernetes.kubelet.container_log_max_files', `${KUBELET}.containerLogMaxFiles`, integer, 5],
  ['kubernetes.kubelet.feature_gates', `${KUBELET}.featureGates`, gates],
  ['kubernetes.apiserver.certSANs', `${API_SERVER}.certSANs`, texts],
  ['cni.ipv4_mask_size', `${CONTROLLER_FLAGS}.node-cidr-mask-size-ipv4`, text, 24],
  ['kubernetes.apiserver.extra_args', API_SERVER_FLAGS, flags],
  ['kubernetes.controller_manager.extra_args', CONTROLLER_FLAGS, flags],
  ['kubernetes.scheduler.extra_args', SCHEDULER_FLAGS, flags],
  untranslated('kubernetes.apiserver.port', 6443),
  untranslated('kubernetes.control_plane_endpoint.type', 'local'),
  untranslated('kubernetes.kube_proxy.mode', 'iptables'),
  untranslated('kubernetes.certs.renew', false),
  untranslated('cri.container_manager', 'containerd'),
  untranslated('cri.cgroup_driver', 'systemd'),
  untranslated('cni.type', 'none'),
  untranslated('cni.multi_cni', 'none'),
  untranslated('cni.ipv6_mask_size', 64),
  untranslated('etcd.deployment_type', 'internal'),
  untranslated('image_registry.type'),
  untranslated('audit', false),
  untranslated('security_enhancement', false),
  // They matter only for an endpoint of that type, which is named itself.
  ignored('kubernetes.control_plane_endpoint.kube_vip.image'),
  ignored('kubernetes.control_plane_endpoint.haproxy.image'),
];

/** The variables that version 4 reads. Any other is the user's own. */
export const KUBEKEY_4_VARIABLES: readonly string[] = [
  ...['kubernetes', 'cri', 'cni', 'dns', 'etcd', 'image_registry', 'storage_class', 'storage', 'native', 'certs'],
  ...[
    'download',
    'delete',
    'cluster_require',
    'zone',
    'audit',
    'security_enhancement',
    'image_manifests',
    'kubesphere',
  ],
  ...['work_dir', 'workdir', 'binary_dir', 'scripts_dir', 'artifact_dir', 'artifact_file', 'tmp_dir'],
  ...['pre_install_groups', 'post_install_groups', 'transform_architectures'],
  ...['connector', 'internal_ipv4', 'internal_ipv6', 'hostname'],
];
