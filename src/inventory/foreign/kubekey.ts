import { isIP } from 'node:net';
import { inputError } from '../../document/diagnostic.js';
import { didYouMean } from '../../document/suggest.js';
import type { Definition } from '../../vars/layer.js';
import { expandRanges } from '../host-names.js';
import type { Reading } from '../reader.js';
import { registryHost } from './forms.js';
import { hostsLines, KUBEKEY_ENDPOINT, KUBEKEY_FIELDS, KUBEKEY_KUBEADM_FIELDS } from './kubekey-fields.js';
import { registriesOf } from './kubekey-registries.js';
import { declareClusterGroups, dictOf, layerOf, type Section, settingsFrom, type Text } from './manifest.js';

type Variables = Record<string, Definition | undefined>;

const ROLE_GROUPS = new Map([
  ['control-plane', 'kube_control_plane'],
  ['master', 'kube_control_plane'],
  ['worker', 'kube_node'],
  ['etcd', 'etcd'],
  ['registry', 'registry'],
]);
const DISTRIBUTIONS = new Map([
  ['kubernetes', 'kubeadm'],
  ['k3s', 'k3s'],
  ['k8e', 'k8e'],
]);

/** A KubeKey cluster configuration. */
export function readKubeKey(cluster: Section, reading: Reading): void {
  const spec = cluster.section('spec');
  const network = spec.section('network');
  const registry = spec.section('registry');
  declareClusterGroups(reading.table);
  const addresses = readHosts(spec, reading);
  readRoleGroups(spec.section('roleGroups'), addresses, reading);
  const firstIn = (group: string): string | undefined => {
    const [first] = reading.table.hasGroup(group) ? reading.table.group(group).hosts : [];
    return first && addresses.get(first.name)?.text;
  };
  const kubernetes = kubernetesVariables(spec.section('kubernetes'));
  const isKubeadm = (kubernetes.kubernetes_distribution?.raw ?? 'kubeadm') === 'kubeadm';
  const { endpoint, entries } = endpointOf(spec.section('controlPlaneEndpoint'), firstIn('kube_control_plane'));
  const lines = spec.take('dns.nodeEtcHosts', hostsLines);
  const names = { ...entries, ...registryEntry(registry, firstIn('registry')), ...lines?.raw };
  const vars = layerOf('KubeKey settings', {
    ...kubernetes,
    control_plane_endpoint: endpoint,
    hosts_entries: Object.keys(names).length > 0 ? { raw: names, at: endpoint?.at ?? lines?.at ?? spec.at } : undefined,
    pod_subnet: network.text('kubePodsCIDR'),
    service_subnet: network.text('kubeServiceCIDR'),
    skip_configure_os: spec.section('system').flag('skipConfigureOS'),
    kubernetes_image_repository: imageRepository(registry),
    containerd_root: registry.text('containerdDataDir'),
    registries: registriesOf(registry),
    ...settingsFrom(spec, [...KUBEKEY_FIELDS, ...(isKubeadm ? KUBEKEY_KUBEADM_FIELDS : [])]),
  });
  registry.knows('namespaceRewrite', 'dockerDataDir', 'registryDataDir');
  reading.table.group('all').layers.push(vars);
}

/** Declares the hosts, and gives the address of each inside the cluster. */
function readHosts(spec: Section, { table, loader: { problems } }: Reading): Map<string, Text> {
  const addresses = new Map<string, Text>();
  const entries = spec.sections('hosts');
  if (entries.length === 0) problems.error('this KubeKey configuration has no hosts', spec.at);
  for (const entry of entries) {
    const name = entry.text('name');
    const outer = entry.text('address');
    const internal = entry.text('internalAddress') ?? outer;
    const password = entry.text('password');
    const labels = entry.pairs('labels');
    // The roles ask the host for its architecture.
    entry.pass('arch', 'id');
    entry.knows('privateKey');
    // A dual-stack host has both of its addresses in internalAddress, with a comma between.
    const [ip, ip6] = (internal?.text.split(',') ?? []).map((raw) => ({
      raw: raw.trim(),
      text: raw.trim(),
      at: internal?.at ?? entry.at,
    }));
    const vars = layerOf('spec.hosts', {
      ansible_host: outer ?? ip,
      ansible_port: entry.port('port'),
      ansible_user: entry.text('user') ?? { raw: 'root', at: entry.at },
      ansible_password: password,
      ansible_become_password: password,
      ansible_ssh_private_key_file: entry.text('privateKeyPath'),
      ansible_timeout: entry.text('timeout'),
      node_ip: ip,
      node_ip6: ip6,
      ip6,
      node_labels: labels[0] && { raw: dictOf(Object.fromEntries(labels)), at: labels[0][1].at },
    });
    if (!name || !ip) problems.error(`this host has no ${name ? 'address' : 'name'}`, entry.at);
    else if (addresses.has(name.text)) problems.error(`there are two hosts named "${name.text}"`, name.at);
    else {
      addresses.set(name.text, ip);
      table.host(name.text, undefined, name.at).layers.push(vars);
    }
  }
  return addresses;
}

function readRoleGroups(
  roles: Section,
  hosts: ReadonlyMap<string, Text>,
  { table, loader: { problems } }: Reading,
): void {
  for (const role of roles.keys()) {
    const entries = roles.texts(role);
    const group = ROLE_GROUPS.get(role);
    const near = group ? undefined : didYouMean(role, ROLE_GROUPS.keys());
    if (near) problems.error(`there is no role "${role}"`, entries[0]?.at ?? roles.at, near);
    if (role === 'registry' && entries[0])
      roles.file.leave({ name: `${roles.path}.registry`, at: entries[0].at, why: 'it installs no registry' });
    for (const { text, at } of entries) {
      problems.attempt(() => {
        for (const name of expandRanges(text, at)) {
          if (!hosts.has(name)) {
            const fix = didYouMean(name, hosts.keys()) ?? 'Add it to spec.hosts.';
            throw inputError(`the role group "${role}" names "${name}", which is not in spec.hosts`, at, fix);
          }
          table.host(name, group ?? role, at);
        }
      });
    }
  }
  for (const [name, { at }] of hosts) {
    if (table.host(name, undefined).groups.length === 0)
      problems.warn(`"${name}" is in no role group, so it is not in the cluster`, at);
  }
}

function kubernetesVariables(kubernetes: Section): Variables {
  const { problems } = kubernetes.file.loader;
  const version = kubernetes.text('version');
  const type = kubernetes.text('type');
  const manager = kubernetes.text('containerManager');
  const [, number = '', suffix] = /^(.*?)(?:-(k3s|k8e))?$/s.exec(version?.text ?? '') ?? [];
  const distribution = DISTRIBUTIONS.get(suffix ?? type?.text ?? 'kubernetes');
  if (!distribution) problems.error(`kubernetes.type must be one of ${[...DISTRIBUTIONS.keys()].join(', ')}`, type?.at);
  if (suffix && type && type.text !== suffix)
    problems.error(`kubernetes.type is ${type.text}, but the version ends in -${suffix}`, type.at);
  if (manager && manager.text !== 'containerd')
    kubernetes.file.leave({
      name: `${kubernetes.path}.containerManager`,
      at: manager.at,
      why: 'it sets up containerd',
    });
  const clusterName = kubernetes.text('clusterName');
  return {
    kubernetes_version: version && { raw: number, at: version.at },
    kubernetes_distribution:
      distribution && (suffix || type) ? { raw: distribution, at: (type ?? version)?.at } : undefined,
    cluster_name: clusterName,
    dns_domain: kubernetes.text('dnsDomain'),
  };
}

/** Unless it is in DNS, the endpoint's name goes in every node's hosts file, for the first control-plane host by default. */
function endpointOf(
  endpoint: Section,
  firstControlPlane: string | undefined,
): { endpoint?: Definition; entries: Record<string, string> } {
  const domain = endpoint.text('domain');
  const given = endpoint.text('address');
  const address = given?.text ?? firstControlPlane;
  const port = endpoint.port('port')?.raw ?? 6443;
  const inDns = endpoint.flag('externalDNS')?.raw === true;
  const host = domain?.text ?? (given?.text.includes(':') ? `[${given.text}]` : given?.text);
  return {
    endpoint: host ? { raw: `${host}:${port}`, at: (domain ?? given)?.at } : undefined,
    entries: address && !inDns && (domain || isIP(address)) ? { [domain?.text ?? KUBEKEY_ENDPOINT]: address } : {},
  };
}

/** The name of the registry that KubeKey runs is in every node's hosts file too. */
function registryEntry(registry: Section, address: string | undefined): Record<string, string> {
  const name = registryHost(registry.text('privateRegistry')?.text ?? 'dockerhub.kubekey.local').replace(/:\d+$/, '');
  return address && isIP(address) && !isIP(name) ? { [name]: address } : {};
}

/** KubeKey pushes Kubernetes's images to the `kubesphere` project of the private registry. */
function imageRepository(registry: Section): Definition | undefined {
  const host = registry.text('privateRegistry');
  const namespace = host && (registry.text('namespaceOverride')?.text ?? 'kubesphere');
  return host && { raw: `${host.text}/${namespace}`, at: host.at };
}
