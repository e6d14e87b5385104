// kubeadm puts its own CoreDNS and kube-proxy in place at each upgrade, over whatever has their names.
import type { Dict, Value } from '../../document/value.js';
import { joinEndpoint, splitEndpoint } from '../addresses.js';
import type { Cluster } from '../observe/cluster.js';
import { textAt, valueAt } from '../observe/documents.js';
import { isBefore } from '../version.js';
import type { Discards, Loss } from './losses.js';
import { repositoryOf } from './static-pods.js';

export const ADDONS = [
  { name: 'coredns', kind: 'Deployment', key: 'dns' },
  { name: 'kube-proxy', kind: 'DaemonSet', key: 'proxy' },
] as const;

export interface KeptAddons {
  /** Those that kubeadm is to leave alone, and those of them that exist. */
  readonly skipped: string[];
  readonly kept: string[];
  readonly lost: Loss[];
  /** For a kube-proxy of kubeadm's that others have changed, which gets nothing but the new version. */
  readonly proxyImage: string;
}

const listAt = (value: Value | undefined, ...keys: string[]): Value[] => [valueAt(value, ...keys) ?? []].flat();

const managersOf = (object: Dict | undefined): Value[] => listAt(object, 'metadata', 'managedFields');
const isKubeadm = (entry: Value): boolean => textAt(entry, 'manager') === 'kubeadm';

/** The API server records who set each field. Scaling and restarting touch nothing of the pods' spec. */
function isKubeadms(object: Dict | undefined): boolean {
  const shaping = managersOf(object).filter((entry) => valueAt(entry, 'fieldsV1', 'f:spec', 'f:template', 'f:spec'));
  return shaping.length > 0 && shaping.every(isKubeadm);
}

/** `advertised` is this host's API server, which stands in for an endpoint that the cluster lacks. */
function isRepointed({ configuration, servers, apiPort }: Cluster, advertised: string): boolean {
  const { host, port = apiPort } = splitEndpoint(textAt(configuration, 'controlPlaneEndpoint') || advertised);
  return servers.proxy !== '' && servers.proxy !== joinEndpoint(host, port);
}

export function keptAddons(
  {
    objects,
    cluster,
    advertised,
    release,
  }: { objects: readonly Dict[]; cluster: Cluster; advertised: string; release: string },
  discards: Discards,
): KeptAddons {
  const find = (kind: string, name: string): Dict | undefined =>
    objects.find((each) => each.kind === kind && textAt(each, 'metadata', 'name') === name);
  const others = ADDONS.filter(({ name, kind, key }) => {
    const isTheirs = isKubeadms(find(kind, name)) && !(key === 'proxy' && isRepointed(cluster, advertised));
    return !isTheirs && !valueAt(cluster.configuration, key, 'disabled') && !discards(name);
  });
  // An older kubeadm cannot be told to skip one, and does so only if its ConfigMap is missing.
  if (isBefore(release, '1.32')) {
    const why = `it is not as kubeadm made it, and kubeadm ${release} would put its own in its place`;
    const lost = others.filter(({ name }) => find('ConfigMap', name)).map(({ name }) => ({ name, why }));
    return { skipped: [], kept: [], lost, proxyImage: '' };
  }
  const skipped = others.map(({ name }): string => name);
  const proxy = find('DaemonSet', 'kube-proxy');
  const containers = listAt(proxy, 'spec', 'template', 'spec', 'containers');
  const image = textAt(
    containers.find((each) => textAt(each, 'name') === 'kube-proxy'),
    'image',
  );
  const follows = skipped.includes('kube-proxy') && managersOf(proxy).some(isKubeadm) && /:v[^:/@]+$/.test(image);
  return {
    skipped,
    kept: others.filter(({ name, kind }) => find(kind, name)).map(({ name }) => name),
    lost: [],
    proxyImage: follows ? `${repositoryOf(image)}:v${release}` : '',
  };
}
