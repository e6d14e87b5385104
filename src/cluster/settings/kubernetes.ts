import { isDict, type Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';
import { isAddress, isSubnet } from '../addresses.js';
import { DISTRIBUTION_NAMES } from '../distributions.js';
import { AT_CREATION, AT_JOIN } from './effects.js';
import { STEERS, setting } from './setting.js';
import { choice, flag, isUnset, textThat, version, wholeNumber, word } from './shape.js';

export function hostsIn(scope: Scope, name: string): string[] {
  const groups = scope.get('groups');
  const hosts: Value | undefined = isDict(groups) ? groups[name] : undefined;
  return Array.isArray(hosts) ? hosts.map(String) : [];
}

/** The default size of a batch. */
export function aTenthOfTheNodes(scope: Scope): number {
  const nodes = scope.get('cluster_nodes');
  return Math.ceil((Array.isArray(nodes) ? nodes.length : 0) / 10);
}

export const address = textThat('an IP address', isAddress, '192.0.2.11');

const subnets = textThat(
  'a subnet, or two with a comma between',
  (text) => text.split(',').every(isSubnet),
  '10.244.0.0/16',
);

const IN_CONFIGURATION = "kubeadm's ClusterConfiguration, or `config.yaml` of k3s and k8e.";

export const CLUSTER = {
  kubernetes_distribution: setting({
    shape: choice(...DISTRIBUTION_NAMES),
    default: 'kubeadm',
    description: 'What sets up and runs Kubernetes.',
    effect: { kind: 'fixed', how: 'Cannot change. Make a new cluster.' },
    observed: "Each distribution's files on the host.",
  }),
  kubernetes_version: setting({
    shape: version,
    default: '',
    shown: "the cluster's",
    description: 'The version for new nodes. A new cluster and an upgrade need it.',
    effect: { kind: 'drain', how: '`upgrade-cluster.yaml` drains and upgrades each member. Other playbooks warn.' },
    observed: "The kubelet's version, as the Node reports it.",
  }),
  kubernetes_image_repository: setting({
    shape: textThat(
      'a registry with an optional path',
      /^[\w[][\w.:[\]-]*(\/[\w.-]+)*\/?$/,
      'registry.example.test/k8s',
    ),
    default: (scope) => String(scope.get('cluster_image_repository') || 'registry.k8s.io'),
    shown: "the cluster's, else `registry.k8s.io`",
    description: "Where the control plane's images and the sandbox image come from.",
    effect: AT_CREATION,
    observed: "kubeadm's ClusterConfiguration.",
  }),
  kubernetes_api_timeout: setting({
    shape: wholeNumber(),
    default: 30,
    description: 'Seconds for one request to the API server.',
    effect: STEERS,
  }),
  host_read_timeout: setting({
    shape: wholeNumber(1),
    default: (scope) => Math.max(120, 4 * Number(scope.get('kubernetes_api_timeout')) || 0),
    shown: '120, or four times `kubernetes_api_timeout` if that is more',
    description:
      'Seconds for a host to tell its state. One that hangs for longer fails, and the run goes on without it.',
    effect: STEERS,
  }),
  cluster_name: setting({
    shape: word,
    default: '',
    shown: "the distribution's",
    description: 'The name in kubeconfig files.',
    effect: AT_CREATION,
    observed: "kubeadm's ClusterConfiguration.",
  }),
  control_plane_endpoint: setting({
    shape: textThat(
      'host:port, with no https://',
      /^([A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?$/,
      'api.example.test:6443',
    ),
    default: '',
    shown: "with kubeadm, [a relay on each node's loopback](endpoint.md)",
    description: 'A load balancer or DNS name of yours for the API servers.',
    effect: AT_CREATION,
    observed: IN_CONFIGURATION,
  }),
  pod_subnet: setting({
    shape: subnets,
    default: '',
    shown: '`10.244.0.0/16` with kubeadm',
    description: "The pods' addresses.",
    effect: AT_CREATION,
    observed: IN_CONFIGURATION,
  }),
  service_subnet: setting({
    shape: subnets,
    default: '',
    shown: "the distribution's",
    description: "The Services' addresses.",
    effect: AT_CREATION,
    observed: IN_CONFIGURATION,
  }),
  dns_domain: setting({
    shape: textThat('a domain name', /^[A-Za-z0-9]([A-Za-z0-9.-]*)$/, 'cluster.local'),
    default: '',
    shown: "the distribution's",
    description: "The domain of the cluster's DNS.",
    effect: AT_CREATION,
    observed: IN_CONFIGURATION,
  }),
  pod_network: setting({
    shape: choice('builtin', 'none'),
    default: (scope) => (isUnset(scope.get('pod_network_manifest')) ? 'builtin' : 'none'),
    shown: '`builtin`, or `none` with a manifest',
    description: 'See [Pod network](lifecycle.md#pod-network).',
    effect: { kind: 'fixed', how: 'A cluster keeps the pod network that it has.' },
    observed: 'The ConfigMap `tsplay-pod-network`, or `config.yaml` of k3s and k8e.',
  }),
  pod_network_manifest: setting({
    shape: word,
    default: '',
    description: 'A file with a pod network of your own, beside the inventory or the playbook.',
    effect: { kind: 'live', how: '`create-cluster.yaml` applies it.' },
    observed: '`kubectl diff`.',
  }),
  etcd_external: setting({
    shape: flag,
    default: (scope) => hostsIn(scope, 'etcd').some((host) => !hostsIn(scope, 'kube_control_plane').includes(host)),
    shown: 'true if the group `etcd` has a host outside the control plane',
    description:
      'Whether the cluster uses the [etcd](etcd.md) of that group. Otherwise the control plane runs its own.',
    effect: { kind: 'fixed', how: 'A cluster keeps the kind of etcd that it has.' },
    observed: "kubeadm's ClusterConfiguration.",
  }),
  kubeconfig_file: setting({
    shape: word,
    default: (scope) => {
      const id = String(scope.get('cluster_ca_hash') ?? '').slice(7, 15);
      return `~/.kube/tsplay-${scope.get('cluster_name') || 'cluster'}-${id}.conf`;
    },
    shown: "`~/.kube/tsplay-NAME-ID.conf`, with an ID from the cluster's CA",
    description: "Where `create-cluster.yaml` saves the admin's kubeconfig. A file that differs is backed up first.",
    effect: STEERS,
  }),
};

/** What a host is to be called in the cluster. */
export const IDENTITY = {
  node_name: setting({
    shape: textThat('a name of letters, digits, "-" and "."', /^[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?$/, 'node1'),
    default: '',
    shown: "the inventory name in lower case, or the host's own name if that is an address",
    description: 'The name of the Node.',
    effect: AT_JOIN,
    observed: "The kubelet's certificate, and the Node.",
    isFact: true,
  }),
  node_ip: setting({
    shape: address,
    default: '',
    shown: "the default route's address",
    description: 'The address that other nodes use.',
    effect: AT_JOIN,
    observed: "The Node's addresses.",
    isFact: true,
  }),
};
