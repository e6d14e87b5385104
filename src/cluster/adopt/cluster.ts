// The settings that say what the cluster is.
import type { Dict } from '../../document/value.js';
import { splitEndpoint } from '../addresses.js';
import { textsAt } from '../containerd/toml.js';
import { textAt } from '../observe/documents.js';
import { OWN_ENDPOINT, recordedVip } from '../upkeep/endpoint/address.js';
import { configuredVip } from '../upkeep/endpoint/vip.js';
import { k3sConfig } from './k3s.js';
import { declarable, type Needs, together, unless } from './needs.js';
import type { Surveyed } from './node.js';
import { setOnCluster } from './set-before.js';
import type { Source } from './source.js';

/** `members` begins with the host that described the cluster. */
export function clusterSettings(source: Source, members: readonly Surveyed[]): Needs {
  const { cluster, distribution } = source;
  const versions = [...new Set([`v${cluster.version}`, ...cluster.nodes.flatMap(({ version }) => version || [])])];
  const mixed = `the nodes run ${versions.join(', ')}, so kubernetes_version is left out and a new node gets the API server's`;
  return together(
    declarable({
      kubernetes_distribution: unless('kubeadm', distribution.name),
      kubernetes_version: versions.length === 1 ? cluster.version : '',
      ...(distribution.steps === 'kubeadm' ? ofKubeadm(source, members) : ofK3s(source, members)),
    }),
    setOnCluster(cluster),
    { notes: [...(versions.length > 1 ? [mixed] : []), ...etcdNotes(source)] },
  );
}

function ofKubeadm({ cluster: { configuration, podNetwork, applied } }: Source, members: readonly Surveyed[]): Dict {
  const given = (...keys: string[]): string => textAt(configuration, ...keys);
  return {
    cluster_name: unless('kubernetes', given('clusterName')),
    control_plane_endpoint: unless(OWN_ENDPOINT, given('controlPlaneEndpoint')),
    control_plane_vip: recordedVip(applied) || (members.map(({ host }) => configuredVip(host)).find(Boolean) ?? ''),
    pod_subnet: unless('10.244.0.0/16', given('networking', 'podSubnet')),
    service_subnet: unless('10.96.0.0/12', given('networking', 'serviceSubnet')),
    dns_domain: unless('cluster.local', given('networking', 'dnsDomain')),
    kubernetes_image_repository: unless('registry.k8s.io', given('imageRepository')),
    pod_network: podNetwork ? '' : 'none',
  };
}

function ofK3s({ cluster, distribution }: Source, members: readonly Surveyed[]): Dict {
  const [server = {}, ...others] = members.map((member) => k3sConfig(member, distribution));
  const given = (key: string): string => textsAt(server, key).join(',');
  const ofNodes = new Set(cluster.nodes.flatMap(({ name, addresses }) => [name, ...addresses]));
  const endpoints = [server, ...others].map((config) => textAt(config, 'server').replace(/^https:\/\/|\/$/g, ''));
  const hasOwnNetwork = given('flannel-backend') === 'none' || server['disable-cilium'] === true;
  return {
    control_plane_endpoint: endpoints.find((each) => each && !ofNodes.has(splitEndpoint(each).host)) ?? '',
    pod_subnet: unless('10.42.0.0/16', given('cluster-cidr')),
    service_subnet: unless('10.43.0.0/16', given('service-cidr')),
    dns_domain: unless('cluster.local', given('cluster-domain')),
    pod_network: hasOwnNetwork ? 'none' : '',
  };
}

function etcdNotes({ cluster }: Source): string[] {
  const endpoints = textsAt(cluster.configuration, 'etcd', 'external', 'endpoints');
  if (endpoints.length === 0) return [];
  return [
    `etcd is external, at ${endpoints.join(', ')}. There is no group "etcd", so that no playbook takes it over. ` +
      'A new control-plane host gets the client certificate of one that runs',
  ];
}

/** What tsplay reaches without a proxy by itself. */
export function directNames({ cluster }: Source, settings: Dict): Set<string> {
  const networking = ['podSubnet', 'serviceSubnet', 'dnsDomain'].map((key) =>
    textAt(cluster.configuration, 'networking', key),
  );
  const domain = String(settings.dns_domain ?? 'cluster.local');
  return new Set([
    ...cluster.nodes.flatMap(({ name, addresses }) => [name, `${name}.${domain}`, ...addresses]),
    ...[...networking, settings.pod_subnet, settings.service_subnet].flatMap((list) => String(list ?? '').split(',')),
    ...[domain, `svc.${domain}`, splitEndpoint(cluster.endpoint).host],
  ]);
}
