// Kubespray's variables that become settings. Within one setting, a later line wins over an earlier one.
import { isIP } from 'node:net';
import { type Dict, isDict, type Value } from '../../document/value.js';
import {
  API_SERVER,
  API_SERVER_FLAGS,
  CONTROLLER,
  CONTROLLER_FLAGS,
  type Field,
  type Form,
  flags,
  gates,
  gatesText,
  integer,
  joined,
  KUBELET,
  listOf,
  mapping,
  SCHEDULER,
  SCHEDULER_FLAGS,
  text,
  texts,
  truth,
  truthText,
  volumes,
} from '../../inventory/foreign/forms.js';
import { REGISTRY_VARIABLES, registriesOf } from './kubespray-registries.js';
import { runtimesOf } from './kubespray-runtimes.js';
import { type Given, type Rule, renamed, ruleOf, Untranslatable } from './rule.js';

const proxy: Form = (value) => text(value)?.replace(/^(?!\w+:\/\/)/, 'http://');

const seconds: Form = (value) => integer(text(value)?.replace(/s$/, '') ?? null);

/** Kubespray mounts a folder read-only unless it is `writable`. */
const mounts: Form = (value) => {
  const withMode: Form = (each) => (isDict(each) ? { readOnly: !truth(each.writable ?? false), ...each } : undefined);
  return volumes(listOf(withMode)(value) ?? null);
};

const RESOURCES = ['cpu', 'memory', 'ephemeral-storage', 'pid'];

const reserved = (owner: string): Field[] =>
  RESOURCES.map((each) => [`${owner}_${each.replace('-', '_')}_reserved`, `${KUBELET}.${owner}Reserved.${each}`, text]);

const NODES: readonly Field[] = [
  ['kube_override_hostname', 'node_name', text],
  ['http_proxy', 'node_http_proxy', proxy],
  ['https_proxy', 'node_https_proxy', proxy],
  ['no_proxy', 'node_no_proxy', texts],
  ['additional_no_proxy', 'node_no_proxy', texts],
  ['additional_no_proxy_list', 'node_no_proxy', texts],
  ['additional_sysctl', 'configure_os_extra_sysctls', flags],
  ['kube_proxy_ipvs_modules', 'configure_os_extra_modules', texts],
  ['kubelet_custom_flags', 'kubelet_extra_args', flags],
  ['kubeadm_init_timeout', 'kubeadm_timeout', seconds],
  ['dl_k8s_io_url', 'kubernetes_download_url', text],
  ['cni_version', 'cni_plugins_version', text],
  ['kube_image_repo', 'kubernetes_image_repository', text],
  ['kubeadm_image_repo', 'kubernetes_image_repository', text],
];

const KUBELETS: readonly Field[] = [
  ['kubelet_max_pods', `${KUBELET}.maxPods`, integer, 110],
  ['kubelet_pod_pids_limit', `${KUBELET}.podPidsLimit`, integer, -1],
  ['kubelet_fail_swap_on', `${KUBELET}.failSwapOn`, truth, true],
  ['kubelet_fail_cgroup_v1', `${KUBELET}.failCgroupV1`, truth, true],
  ['kubelet_logfiles_max_nr', `${KUBELET}.containerLogMaxFiles`, integer, 5],
  ['kubelet_logfiles_max_size', `${KUBELET}.containerLogMaxSize`, text, '10Mi'],
  ['kubelet_status_update_frequency', `${KUBELET}.nodeStatusUpdateFrequency`, text, '10s'],
  ['kubelet_shutdown_grace_period', `${KUBELET}.shutdownGracePeriod`, text, '0s'],
  ['kubelet_shutdown_grace_period_critical_pods', `${KUBELET}.shutdownGracePeriodCriticalPods`, text, '0s'],
  ['kubelet_image_gc_high_threshold', `${KUBELET}.imageGCHighThresholdPercent`, integer, 85],
  ['kubelet_image_gc_low_threshold', `${KUBELET}.imageGCLowThresholdPercent`, integer, 80],
  ['kubelet_max_parallel_image_pulls', `${KUBELET}.maxParallelImagePulls`, integer, 1],
  ['kubelet_event_record_qps', `${KUBELET}.eventRecordQPS`, integer, 50],
  ['kubelet_streaming_connection_idle_timeout', `${KUBELET}.streamingConnectionIdleTimeout`, text],
  ['kubelet_seccomp_default', `${KUBELET}.seccompDefault`, truth, false],
  ['kubelet_make_iptables_util_chains', `${KUBELET}.makeIPTablesUtilChains`, truth, true],
  ['kubelet_cpu_manager_policy', `${KUBELET}.cpuManagerPolicy`, text, 'none'],
  ['kubelet_cpu_manager_policy_options', `${KUBELET}.cpuManagerPolicyOptions`, flags],
  ['kubelet_topology_manager_policy', `${KUBELET}.topologyManagerPolicy`, text, 'none'],
  ['kubelet_topology_manager_scope', `${KUBELET}.topologyManagerScope`, text, 'container'],
  ['kube_read_only_port', `${KUBELET}.readOnlyPort`, integer, 0],
  ['kube_resolv_conf', `${KUBELET}.resolvConf`, text],
  ...reserved('kube'),
  ...reserved('system'),
  ['eviction_hard', `${KUBELET}.evictionHard`, flags],
  ['tls_min_version', `${KUBELET}.tlsMinVersion`, text],
  ['tls_cipher_suites', `${KUBELET}.tlsCipherSuites`, texts],
  ['kubelet_config_extra_args', KUBELET, mapping],
];

const CONTROL_PLANE: readonly Field[] = [
  ['supplementary_addresses_in_ssl_keys', `${API_SERVER}.certSANs`, texts],
  ['kube_apiserver_node_port_range', `${API_SERVER_FLAGS}.service-node-port-range`, text, '30000-32767'],
  ['kube_apiserver_request_timeout', `${API_SERVER_FLAGS}.request-timeout`, text, '1m0s'],
  ['kube_apiserver_disable_admission_plugins', `${API_SERVER_FLAGS}.disable-admission-plugins`, joined],
  ['kube_api_runtime_config', `${API_SERVER_FLAGS}.runtime-config`, joined],
  ['kube_api_aggregator_routing', `${API_SERVER_FLAGS}.enable-aggregator-routing`, truthText, false],
  [
    'kube_apiserver_pod_eviction_not_ready_timeout_seconds',
    `${API_SERVER_FLAGS}.default-not-ready-toleration-seconds`,
    text,
    300,
  ],
  [
    'kube_apiserver_pod_eviction_unreachable_timeout_seconds',
    `${API_SERVER_FLAGS}.default-unreachable-toleration-seconds`,
    text,
    300,
  ],
  ['event_ttl_duration', `${API_SERVER_FLAGS}.event-ttl`, text, '1h0m0s'],
  ['kube_controller_node_monitor_grace_period', `${CONTROLLER_FLAGS}.node-monitor-grace-period`, text],
  ['kube_controller_node_monitor_period', `${CONTROLLER_FLAGS}.node-monitor-period`, text, '5s'],
  ['kube_controller_terminated_pod_gc_threshold', `${CONTROLLER_FLAGS}.terminated-pod-gc-threshold`, text, 12500],
  ...[API_SERVER_FLAGS, CONTROLLER_FLAGS, SCHEDULER_FLAGS].flatMap((program): Field[] => [
    ['kube_profiling', `${program}.profiling`, truthText, true],
    ['tls_min_version', `${program}.tls-min-version`, text],
    ['tls_cipher_suites', `${program}.tls-cipher-suites`, joined],
  ]),
  ['kube_kubeadm_apiserver_extra_args', API_SERVER_FLAGS, flags],
  ['kube_kubeadm_controller_extra_args', CONTROLLER_FLAGS, flags],
  ['kube_kubeadm_scheduler_extra_args', SCHEDULER_FLAGS, flags],
  ['apiserver_extra_volumes', `${API_SERVER}.extraVolumes`, mounts],
  ['controller_manager_extra_volumes', `${CONTROLLER}.extraVolumes`, mounts],
  ['scheduler_extra_volumes', `${SCHEDULER}.extraVolumes`, mounts],
  ['kubeadm_feature_gates', 'kubeadm_cluster_configuration.featureGates', gates],
];

const featureGates = (own: string, to: string, form: Form): Rule => ({
  from: [own, 'kube_feature_gates'],
  to,
  note: 'The first that is set.',
  convert: (given) => given.get(own, form) ?? given.get('kube_feature_gates', form),
});

const OIDC = {
  kube_oidc_url: 'oidc-issuer-url',
  kube_oidc_client_id: 'oidc-client-id',
  kube_oidc_ca_file: 'oidc-ca-file',
  kube_oidc_username_claim: 'oidc-username-claim',
  kube_oidc_username_prefix: 'oidc-username-prefix',
  kube_oidc_groups_claim: 'oidc-groups-claim',
  kube_oidc_groups_prefix: 'oidc-groups-prefix',
};

function oidcFlags(given: Given): Dict | undefined {
  if (!given.isOn('kube_oidc_auth')) return undefined;
  const found = Object.entries(OIDC).map(([name, flag]) => [flag, given.get(name, text)]);
  const all: Dict = Object.fromEntries(found.filter(([, value]) => value !== undefined));
  if (!all[OIDC.kube_oidc_url] || !all[OIDC.kube_oidc_client_id])
    throw new Untranslatable('it needs a URL and a client');
  return all;
}

function admissionPlugins(given: Given): Value | undefined {
  // Some plugins keep the API server from starting without that file.
  if (given.isOn('kube_apiserver_admission_control_config_file'))
    throw new Untranslatable("tsplay does not write the plugins' config file");
  return given.get('kube_apiserver_enable_admission_plugins', joined);
}

const STACKS = ['ipv4_stack', 'ipv6_stack', 'enable_dual_stack_networks'];

/** The defaults are Kubespray's, for an inventory that turns IPv6 on and names no subnet. */
const subnets = (name: string, to: string, ipv4: string, ipv6: string): Rule => ({
  from: [`${name}_ipv6`, ...STACKS],
  to,
  note: "With IPv6 on, the subnet of each family that is on. Kubespray's defaults stand in for those that are not set.",
  convert(given) {
    const hasIpv4 = given.isOn('ipv4_stack') ?? true;
    if (!(given.isOn('ipv6_stack') ?? given.isOn('enable_dual_stack_networks')) && hasIpv4) return undefined;
    const six = given.get(`${name}_ipv6`, text) ?? ipv6;
    return hasIpv4 ? `${given.get(name, text) ?? ipv4},${six}` : six;
  },
});

const [BALANCER, BALANCER_NAME] = ['loadbalancer_apiserver', 'apiserver_loadbalancer_domain_name'];

/** What releases up to 2.29 call a balancer that has no name. Later ones use its address. */
const OLD_BALANCER_NAME = 'lb-apiserver.kubernetes.local';

function endpoint(given: Given): string | undefined {
  const balancer = given.get(BALANCER, mapping);
  if (!balancer) return undefined;
  const host = given.get(BALANCER_NAME, text) ?? text(balancer.address ?? null) ?? '';
  const port = text(balancer.port ?? given.scope.get('kube_apiserver_port') ?? 6443);
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

function balancerEntry(given: Given): Dict | undefined {
  if (given.isOn('populate_loadbalancer_apiserver_to_hosts_file') === false) return undefined;
  const address = text(given.get(BALANCER, mapping)?.address ?? null) ?? '';
  if (!isIP(address)) return undefined;
  const name = given.get(BALANCER_NAME, text) ?? OLD_BALANCER_NAME;
  return isIP(name) ? undefined : { [name]: address };
}

function sandboxImage(given: Given): string | undefined {
  const tag = given.get('pod_infra_image_tag', text) ?? given.get('pod_infra_version', text);
  if (!tag) return undefined;
  const repository = given.get('pod_infra_image_repo', text);
  return `${repository ?? `${given.get('kube_image_repo', text) ?? 'registry.k8s.io'}/pause`}:${tag}`;
}

/** In a repository of one's own, kubeadm looks for `coredns` where Kubespray has `coredns/coredns`. */
function dnsRepository(given: Given): string | undefined {
  const own = given.get('coredns_image_repo', text);
  if (own) return own.replace(/\/coredns$/, '');
  const repository = given.get('kube_image_repo', text);
  const isUpstream = !repository || /^(registry\.k8s\.io|k8s\.gcr\.io|gcr\.io\/google.containers)$/.test(repository);
  const isUsed = !isUpstream && given.scope.get('kubernetes_image_repository') === repository;
  return isUsed ? `${repository}/coredns` : undefined;
}

export const KUBESPRAY: readonly Rule[] = [
  renamed('kube_version', 'kubernetes_version'),
  renamed('kube_pods_subnet', 'pod_subnet'),
  renamed('kube_service_addresses', 'service_subnet'),
  subnets('kube_pods_subnet', 'pod_subnet', '10.233.64.0/18', 'fd85:ee78:d8a6:8607::1:0000/112'),
  subnets('kube_service_addresses', 'service_subnet', '10.233.0.0/18', 'fd85:ee78:d8a6:8607::1000/116'),
  renamed('ip', 'node_ip'),
  ruleOf(['ip6', 'node_ip6', text]),
  {
    from: ['ip6'],
    to: 'node_ip',
    note: 'If `ipv4_stack` is false.',
    convert: (given) => (given.isOn('ipv4_stack') === false ? given.get('ip6', text) : undefined),
  },
  renamed('node', 'remove_nodes'),
  renamed('containerd_storage_dir', 'containerd_root'),
  renamed('containerd_state_dir', 'containerd_state'),
  {
    from: [BALANCER, BALANCER_NAME],
    to: 'control_plane_endpoint',
    note: "The balancer's name, or else its address, and its port.",
    convert: endpoint,
  },
  {
    from: [BALANCER, 'populate_loadbalancer_apiserver_to_hosts_file'],
    to: 'hosts_entries',
    note: `The balancer's name, which is \`${OLD_BALANCER_NAME}\` by default.`,
    convert: balancerEntry,
  },
  {
    from: REGISTRY_VARIABLES,
    to: 'registries',
    note: 'See [Kubespray](inventory.md#kubespray).',
    convert: registriesOf,
  },
  {
    from: ['containerd_additional_runtimes'],
    to: 'container_runtimes',
    note: "Each one's `name`, `type` and `options`.",
    convert: runtimesOf,
  },
  {
    from: ['pod_infra_image_tag', 'pod_infra_version', 'pod_infra_image_repo'],
    to: 'containerd_sandbox_image',
    note: 'If the tag or the version is set.',
    convert: sandboxImage,
  },
  ...NODES.map(ruleOf),
  featureGates('kubelet_feature_gates', `${KUBELET}.featureGates`, gates),
  ...KUBELETS.map(ruleOf),
  {
    from: ['coredns_image_repo', 'kube_image_repo'],
    to: 'kubeadm_cluster_configuration.dns.imageRepository',
    note: 'Where Kubespray looks for CoreDNS in a repository of your own.',
    convert: dnsRepository,
  },
  {
    from: ['kube_oidc_auth', ...Object.keys(OIDC)],
    to: API_SERVER_FLAGS,
    note: 'The `oidc-` flags.',
    convert: oidcFlags,
  },
  {
    from: ['kube_apiserver_enable_admission_plugins'],
    to: `${API_SERVER_FLAGS}.enable-admission-plugins`,
    note: 'Unless `kube_apiserver_admission_control_config_file` is true.',
    convert: admissionPlugins,
  },
  ...CONTROL_PLANE.map(ruleOf),
  featureGates('kube_apiserver_feature_gates', `${API_SERVER_FLAGS}.feature-gates`, gatesText),
  featureGates('kube_controller_feature_gates', `${CONTROLLER_FLAGS}.feature-gates`, gatesText),
  featureGates('kube_scheduler_feature_gates', `${SCHEDULER_FLAGS}.feature-gates`, gatesText),
];
