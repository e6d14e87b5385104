import { extname, join } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { OMIT } from '../document/value.js';
import { Derived } from '../vars/deferred.js';
import { expandHome } from '../vars/extra-vars.js';
import type { Definition, RawDict } from '../vars/layer.js';
import { listFolder } from '../vars/loader.js';
import { expandRanges } from './host-names.js';
import { declareClusterGroups, dictOf, layerOf, type Section, type Text } from './manifest.js';
import type { Reading } from './reader.js';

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
  const [first] = reading.table.group('kube_control_plane').hosts;
  const vars = layerOf('KubeKey settings', {
    ...kubernetesVariables(spec.section('kubernetes'), reading),
    ...endpointVariables(spec.section('controlPlaneEndpoint'), first && addresses.get(first.name)),
    pod_subnet: network.text('kubePodsCIDR'),
    service_subnet: network.text('kubeServiceCIDR'),
    skip_configure_os: spec.section('system').flag('skipConfigureOS'),
    kubernetes_image_repository: imageRepository(registry),
    containerd_root: registry.text('containerdDataDir'),
    registries: registries(registry),
  });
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
    entry.pass('arch');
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
      problems.warn('tsplay does not install a registry on these hosts', entries[0].at);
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

function kubernetesVariables(kubernetes: Section, { loader: { problems } }: Reading): Variables {
  const version = kubernetes.text('version');
  const type = kubernetes.text('type');
  const manager = kubernetes.text('containerManager');
  const [, number = '', suffix] = /^(.*?)(?:-(k3s|k8e))?$/s.exec(version?.text ?? '') ?? [];
  const distribution = DISTRIBUTIONS.get(suffix ?? type?.text ?? 'kubernetes');
  if (!distribution) problems.error(`kubernetes.type must be one of ${[...DISTRIBUTIONS.keys()].join(', ')}`, type?.at);
  if (suffix && type && type.text !== suffix)
    problems.error(`kubernetes.type is ${type.text}, but the version ends in -${suffix}`, type.at);
  if (manager && manager.text !== 'containerd')
    problems.warn(`tsplay sets up containerd, not ${manager.text}`, manager.at);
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
function endpointVariables(endpoint: Section, firstControlPlane: Text | undefined): Variables {
  const domain = endpoint.text('domain');
  const given = endpoint.text('address');
  const address = given ?? firstControlPlane;
  const port = endpoint.port('port')?.raw ?? 6443;
  const inDns = endpoint.flag('externalDNS')?.raw === true;
  const host = domain?.text ?? (given?.text.includes(':') ? `[${given.text}]` : given?.text);
  return {
    control_plane_endpoint: host ? { raw: `${host}:${port}`, at: (domain ?? given)?.at } : undefined,
    hosts_entries: domain && address && !inDns ? { raw: { [domain.text]: address.text }, at: domain.at } : undefined,
  };
}

/** KubeKey pushes Kubernetes's images to the `kubesphere` project of the private registry. */
function imageRepository(registry: Section): Definition | undefined {
  const host = registry.text('privateRegistry');
  const namespace = host && (registry.text('namespaceOverride')?.text ?? 'kubesphere');
  return host && { raw: `${host.text}/${namespace}`, at: host.at };
}

function registries(registry: Section): Definition | undefined {
  const byHost = new Map<string, RawDict>();
  const entry = (written: string): RawDict => {
    const host = written.replace(/^https?:\/\//, '').replace(/\/.*/, '');
    const found = byHost.get(host) ?? { host };
    byHost.set(host, found);
    return found;
  };
  const mirrors = registry.texts('registryMirrors').map(({ text }) => text);
  if (mirrors.length > 0) entry('docker.io').mirrors = mirrors;
  for (const { text } of registry.texts('insecureRegistries'))
    entry(text)[text.startsWith('https:') ? 'skip_verify' : 'plain_http'] = true;
  const auths = registry.section('auths');
  for (const host of auths.keys()) {
    const auth = auths.section(host);
    const folder = auth.text('certsPath');
    const plain = auth.flag('plainHTTP');
    const settings = dictOf({
      username: auth.text('username'),
      password: auth.text('password'),
      plain_http: plain?.raw ? plain : undefined,
      skip_verify: auth.flag('skipTLSVerify'),
      ca_file: auth.text('caFile') ?? certificateIn(folder, '.crt'),
      client_cert_file: auth.text('certFile') ?? certificateIn(folder, '.cert'),
      client_key_file: auth.text('keyFile') ?? certificateIn(folder, '.key'),
    });
    Object.assign(entry(host), settings);
  }
  return byHost.size > 0 ? { raw: [...byHost.values()], at: registry.at } : undefined;
}

/** `certsPath` is laid out like Docker's certs.d. It is listed only when a role asks, since few commands need it. */
function certificateIn(folder: Text | undefined, extension: string): Definition | undefined {
  if (!folder) return undefined;
  const path = expandHome(folder.text);
  const find = (): string => {
    const name = listFolder(path).find((each) => extname(each) === extension);
    return name === undefined ? OMIT : join(path, name);
  };
  return { raw: new Derived(join(path, `*${extension}`), folder.at, find), at: folder.at };
}
