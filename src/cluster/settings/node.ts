import { toText } from '../../template/text.js';
import { isAddress } from '../addresses.js';
import { AT_JOIN, REPLACES_PODS, RESTARTS_KUBELET } from './effects.js';
import { address } from './kubernetes.js';
import { patches } from './patches.js';
import { STEERS, setting } from './setting.js';
import {
  anything,
  choice,
  converted,
  flag,
  listOf,
  mapping,
  mappingOf,
  refined,
  several,
  text,
  textThat,
  wholeNumber,
  word,
} from './shape.js';

const KEY = '([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?';
const VALUE = '([A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?)?';
const LABEL_VALUE = new RegExp(`^${VALUE}$`);

const labels = mappingOf(
  textThat("a label's name", new RegExp(`^${KEY}$`), 'example.test/disk'),
  refined(text, (value) =>
    LABEL_VALUE.test(value)
      ? undefined
      : {
          message: "is not a label's value",
          fix: 'Use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.',
        },
  ),
  '{ disk: ssd }',
);

const taint = textThat(
  'key=value:Effect, with the effect NoSchedule, PreferNoSchedule or NoExecute',
  new RegExp(`^${KEY}(=${VALUE})?:(NoSchedule|PreferNoSchedule|NoExecute)$`),
  'gpu=true:NoSchedule',
);

const single = refined(anything, (value) =>
  word.read(value, [], []) === undefined
    ? { message: 'must be a single value', fix: 'Join several with commas, in quotes.' }
    : undefined,
);

const ON_THE_NODE = {
  kind: 'live',
  how: 'Set on the Node. One that tsplay set is removed when it is taken out.',
} as const;

export const NODE = {
  node_labels: setting({
    shape: labels,
    default: {},
    description: 'As `key: "value"`.',
    effect: ON_THE_NODE,
    observed: 'The Node.',
  }),
  node_taints: setting({
    shape: listOf(
      converted(taint, (each) => each.replace('=:', ':')),
      '["gpu=true:NoSchedule"]',
    ),
    default: [],
    description: 'As `key=value:Effect` or `key:Effect`. A new node registers with them.',
    effect: ON_THE_NODE,
    observed: 'The Node.',
  }),
  node_ip6: setting({
    shape: textThat('an IPv6 address', (text) => isAddress(text) && /^[^%]*:[^%]*$/.test(text), '2001:db8::11'),
    default: '',
    shown: "the address of the default route for IPv6, or else the host's only one",
    description: "The node's second address, in a [dual-stack](roles.md#a-new-node-matches-its-cluster) cluster.",
    effect: AT_JOIN,
    observed: "The Node's addresses.",
  }),
  node_ready_timeout: setting({
    shape: wholeNumber(),
    default: 300,
    description: 'Seconds for a node to become Ready. For a member, see [Sick members](roles.md#sick-members).',
    effect: STEERS,
  }),
  kubelet_extra_args: setting({
    shape: mappingOf(
      textThat("a flag's name without dashes in front", /^\w[\w.-]*$/, 'max-pods'),
      converted(single, toText),
      '{ max-pods: 200 }',
    ),
    default: {},
    description: 'Flags for the kubelet, as `name: value`.',
    effect: {
      ...RESTARTS_KUBELET,
      how: `${RESTARTS_KUBELET.how} Under k3s and k8e, every playbook restarts the service.`,
    },
    observed: "The running kubelet's command line.",
  }),
};

export const PREFLIGHT_CHECKS = [
  'os',
  'architecture',
  'versions',
  'version_skew',
  'cgroups',
  'clock',
  'ports',
  'firewall',
  'disk',
  'api_server',
  'flags',
] as const;

export const PREFLIGHT = {
  preflight_skip: setting({
    shape: several(choice(...PREFLIGHT_CHECKS)),
    default: [],
    description: 'Names of [checks](roles.md#preflight) to leave out.',
    effect: STEERS,
  }),
  preflight_min_disk_mb: setting({
    shape: wholeNumber(),
    default: 2048,
    description: "Free space that a new node needs, in containerd's root and in `/var/lib/kubelet`.",
    effect: STEERS,
  }),
  preflight_max_clock_skew: setting({
    shape: wholeNumber(),
    default: 30,
    description: "Seconds by which a new node's clock may differ from the control plane's, or else the controller's.",
    effect: STEERS,
  }),
};

const onTheHost = (does: string, observed: string) =>
  ({ effect: { kind: 'live', how: `\`tsplay apply\` ${does}` }, observed }) as const;

export const OS = {
  skip_configure_os: setting({
    shape: flag,
    default: false,
    description: 'Leave the OS alone: neither set it up nor compare it.',
    effect: STEERS,
  }),
  hosts_entries: setting({
    shape: mappingOf(
      textThat('a host name', /^\w[\w. -]*$/, 'api.example.test'),
      address,
      '{ api.example.test: 192.0.2.10 }',
    ),
    default: {},
    description:
      "Lines for `/etc/hosts`, as `name: address`. The node's own name is always written, and so are the cluster's [names that DNS does not know](roles.md#a-new-node-matches-its-cluster).",
    ...onTheHost('writes them, and removes those that are taken out.', '`/etc/hosts`.'),
  }),
  configure_os_extra_packages: setting({
    shape: listOf(word, '[nfs-common]'),
    default: [],
    description: 'Besides conntrack, iptables, iproute, kmod, tar and gzip.',
    ...onTheHost('installs them. One that is taken out stays, since others may need it by then.', 'dpkg or rpm.'),
  }),
  configure_os_extra_modules: setting({
    shape: listOf(textThat("a kernel module's name", /^\w[\w-]*$/, 'ip_vs'), '[ip_vs]'),
    default: [],
    description: 'Besides `overlay` and `br_netfilter`.',
    ...onTheHost('loads them. One that is taken out stays loaded until a reboot.', 'The kernel.'),
  }),
  configure_os_extra_sysctls: setting({
    shape: mappingOf(word, single, '{ vm.max_map_count: 262144 }'),
    default: {},
    description: 'Besides `net.ipv4.ip_forward` and the two `net.bridge.bridge-nf-call` settings.',
    ...onTheHost('sets them. One that is taken out gets its earlier value.', 'The kernel.'),
  }),
};

export const KUBEADM = {
  kubeadm_cluster_configuration: setting({
    shape: mapping,
    default: {},
    description: 'Merged over the ClusterConfiguration.',
    effect: { ...REPLACES_PODS, how: `${REPLACES_PODS.how} [Some keys](apply.md#what-cannot-change) cannot change.` },
    observed: "Each component's command line, environment, mounts and certificate, and the ConfigMap `kubeadm-config`.",
  }),
  kubeadm_kubelet_configuration: setting({
    shape: mapping,
    default: {},
    description: "Merged over the KubeletConfiguration. A node that joins gets, as a patch, what the cluster's lacks.",
    effect: RESTARTS_KUBELET,
    observed: "The running kubelet's flags, and its config files if they are older than the process.",
  }),
  kube_proxy_configuration: setting({
    shape: mapping,
    default: {},
    description: 'Merged over the KubeProxyConfiguration. It is one for the whole cluster.',
    effect: { kind: 'restart', how: "`tsplay apply` replaces kube-proxy's pods, as fast as their DaemonSet allows." },
    observed: 'The file that each running kube-proxy sees, and the ConfigMap `kube-proxy`.',
  }),
  kubeadm_patches: setting({
    shape: patches,
    default: [],
    description:
      "As `[{target: kube-apiserver, type: strategic, patch: {...}}]`, or as Kubespray's `{enabled, source_dir}`.",
    effect: { kind: 'restart', how: '`tsplay apply` replaces the static pod, or restarts the kubelet.' },
    observed: 'The patches that the node was last given.',
  }),
  kubeadm_timeout: setting({
    shape: wholeNumber(1),
    default: 300,
    description: 'Seconds for each stage of init and join.',
    effect: STEERS,
  }),
  kubeadm_token_ttl: setting({
    shape: textThat('a duration', /^(0|([0-9.]+(h|ms|m|s))+)$/, '15m'),
    default: '15m',
    description: 'How long the join token of a run that was cut off stays valid.',
    effect: STEERS,
  }),
  kubeadm_ignore_preflight_errors: setting({
    shape: several(word),
    default: [],
    description: "Names of kubeadm's own checks to treat as warnings.",
    effect: STEERS,
  }),
};

const IN_DROP_IN = {
  effect: { kind: 'restart', how: 'Restarts the service. Containers keep running.' },
  observed: '`config.yaml.d/50-tsplay.yaml`, if it is older than the process.',
} as const;

export const K3S = {
  k3s_server_config: setting({
    shape: mapping,
    default: {},
    description: 'More settings for servers, under the names of the flags.',
    ...IN_DROP_IN,
  }),
  k3s_agent_config: setting({ shape: mapping, default: {}, description: 'The same for agents.', ...IN_DROP_IN }),
  k3s_timeout: setting({
    shape: wholeNumber(1),
    default: 300,
    description: 'Seconds for the service to start.',
    effect: STEERS,
  }),
};
