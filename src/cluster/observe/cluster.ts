import { join } from 'node:path';
import { type Dict, isDict, type Value } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { joinEndpoint } from '../addresses.js';
import { caHashOf, certificatesIn } from '../certificates.js';
import { type Distribution, otherDistributions } from '../distributions.js';
import { ADDONS_MAP, APPLIED_MAP, HOST_PATHS } from '../host-paths.js';
import { OWN_ENDPOINT, recordedVip } from '../upkeep/endpoint/address.js';
import { type Answers, type Asker, ask, existing, linesOf, parsed, textOf, Unreadable } from './answers.js';
import { type Applied, readApplied } from './applied.js';
import { mappingIn, textAt, valueAt } from './documents.js';
import { entriesUsed, NAME_QUESTIONS } from './names.js';
import { NODE_COLUMNS, type NodeRecord, nodesIn } from './nodes.js';

/** A running cluster, as one of its control-plane hosts describes it. */
export interface Cluster {
  /** The host that answered, and the command that runs kubectl there as the admin. */
  readonly delegate: string;
  readonly kubectl: string[];
  /** The API server's, without a "v". */
  readonly version: string;
  /** host:port, as other hosts can reach it. */
  readonly endpoint: string;
  /** Where others are told to find the API server, as host:port, or empty: a node that joins, and kube-proxy. */
  readonly servers: { readonly join: string; readonly proxy: string };
  /** The port on which each API server listens. */
  readonly apiPort: number;
  /** The lines of the answering host's /etc/hosts for the endpoint and the registries, as name: address. */
  readonly hostsEntries: Readonly<Record<string, string>>;
  readonly caHash: string;
  /** kubeadm's ClusterConfiguration and KubeletConfiguration. Empty under k3s and k8e. */
  readonly configuration: Dict;
  readonly kubelet: Dict;
  /** The files in the ConfigMap kube-proxy, and whether a trial of new ones was cut off. Null if there is none. */
  readonly proxy: { readonly config: Dict; readonly kubeconfig: string; readonly trial: boolean } | null;
  /** What tsplay has set in those three. */
  readonly applied: Applied;
  /** The record of the add-ons, as it is stored. Empty if there are none. */
  readonly addons: string;
  /** False if kubeadm's API server is not a static pod on the host that answered. */
  readonly hasStaticPods: boolean;
  /** The subnet of the built-in pod network, if the cluster runs it. */
  readonly podNetwork: string;
  /** That of the host's containerd. Empty if it does not say. */
  readonly sandboxImage: string;
  readonly nodes: readonly NodeRecord[];
  /** Seconds that the host's clock is ahead of the controller's. */
  readonly clockOffset: number;
}

type Question = 'user' | 'files' | 'program' | 'kubeconfig' | 'version' | 'settings' | 'nodes' | 'sandbox' | 'clock';

export interface ClusterAnswers {
  readonly answers: Answers<Question> & Partial<Answers<'clusterInfo' | 'apiPort' | keyof typeof NAME_QUESTIONS>>;
  readonly answeredAt: number;
}

export const NOT_ROOT = 'only root can see it: set "become: true"';

export async function askCluster(host: Asker, distribution: Distribution, timeout: number): Promise<ClusterAnswers> {
  const { admin_kubeconfig, control_plane_state, kubectl } = distribution;
  const others = otherDistributions(distribution).map((other) => other.control_plane_state);
  const get = (...words: string[]): Script =>
    sh`[ -e ${admin_kubeconfig} ] && [ ! -e ${HOST_PATHS.join_marker} ] && ${kubectl} ${adminFlags(distribution)} ${`--request-timeout=${timeout}s`} get ${words}`;
  const maps = ['kubeadm-config', 'kubelet-config', 'kube-proxy', 'tsplay-pod-network', APPLIED_MAP, ADDONS_MAP];
  const answers = await ask(host, {
    user: sh`id -u`,
    files: existing([HOST_PATHS.join_marker, admin_kubeconfig, control_plane_state, ...others]),
    program: sh`command -v ${kubectl.slice(0, 1)}`,
    // The admin's key stays on the host.
    kubeconfig: sh`grep -E '^[ -]*(server|certificate-authority-data):' ${admin_kubeconfig}`,
    version: sh`${get('--raw', '/version')} && up=yes`,
    settings: sh`[ "$up" ] && ${get('configmap', '--namespace=kube-system', ...maps, '--ignore-not-found', '--output=json')}`,
    nodes: sh`[ "$up" ] && ${get('nodes', `--output=jsonpath=${NODE_COLUMNS}`)}`,
    sandbox: sh`[ "$up" ] && containerd config dump | grep -E '^ *sandbox(_image)? = '`,
    clusterInfo: sh`[ "$up" ] && ${get('configmap', '--namespace=kube-public', 'cluster-info', '--ignore-not-found', '--output=jsonpath={.data.kubeconfig}')}`,
    apiPort: sh`grep -so -e '--secure-port=[0-9]*' ${control_plane_state}`,
    ...NAME_QUESTIONS,
    clock: sh`date +%s`,
  });
  return { answers, answeredAt: Math.floor(Date.now() / 1000) };
}

function adminFlags({ admin_kubeconfig }: Distribution): string[] {
  return [`--kubeconfig=${admin_kubeconfig}`, '--cache-dir=/dev/null'];
}

/** The cluster, or null only if the host certainly holds none. Anything else that stands in the way is thrown. */
export function readCluster(
  { answers, answeredAt }: ClusterAnswers,
  distribution: Distribution,
  delegate: string,
): Cluster | null {
  const refuse = (why: string): never => {
    throw new Unreadable('the cluster', why);
  };
  if (answers.user.out.trim() !== '0') refuse(NOT_ROOT);
  const files = linesOf(answers.files, 'the list of files');
  const { admin_kubeconfig, control_plane_state } = distribution;
  const other = otherDistributions(distribution).find((each) => files.includes(each.control_plane_state));
  if (other)
    refuse(`the host holds a cluster of ${other.name} (${other.control_plane_state}): check kubernetes_distribution`);
  if (files.includes(HOST_PATHS.join_marker)) return null;
  if (!files.includes(admin_kubeconfig))
    return files.includes(control_plane_state)
      ? refuse(`the host has ${control_plane_state}, but ${admin_kubeconfig} is missing`)
      : null;
  if (answers.program.rc !== 0) refuse(`${distribution.kubectl[0]} is not installed`);

  const version = textAt(mappingIn(textOf(answers.version, 'the cluster'), "the cluster's version"), 'gitVersion');
  const settings = settingsIn(textOf(answers.settings, "the cluster's settings"));
  const nodes = nodesIn(textOf(answers.nodes, 'the nodes'));
  const kubeconfig = textOf(answers.kubeconfig, admin_kubeconfig);
  const field = (name: string): string => new RegExp(`${name}: *["']?([^\\s"']+)`).exec(kubeconfig)?.[1] ?? '';
  const ca = Buffer.from(field('certificate-authority-data'), 'base64').toString();
  const server = parsed(`the server in ${admin_kubeconfig}`, 'a URL', () => serverIn(kubeconfig) || undefined);
  const configuration = mappingIn(textAt(settings, 'ClusterConfiguration'), 'the ConfigMap kubeadm-config');
  const servers = {
    join: answers.clusterInfo ? serverIn(textOf(answers.clusterInfo, 'the ConfigMap cluster-info')) : '',
    proxy: serverIn(textAt(settings, 'kubeconfig.conf')),
  };
  const uses = [
    ...[server, servers.join, servers.proxy, answers.registryNames?.out ?? ''],
    ...['controlPlaneEndpoint', 'imageRepository'].map((key) => textAt(configuration, key)),
    ...[valueAt(configuration, 'etcd', 'external', 'endpoints') ?? []].flat().map(String),
  ];
  const applied = readApplied(textAt(settings, 'applied'), `the ConfigMap ${APPLIED_MAP}`);
  const apiPort = Number(/\d+/.exec(answers.apiPort?.out ?? '')?.[0] ?? 6443);
  const outside = server === OWN_ENDPOINT && (recordedVip(applied) || apiAddresses(nodes, delegate)[0]);
  return {
    delegate,
    kubectl: [answers.program.out.trim(), ...distribution.kubectl.slice(1), ...adminFlags(distribution)],
    version: parsed("the cluster's version", 'a version', () => /^v(\d+\.\d+\.\d+\S*)$/.exec(version)?.[1]),
    endpoint: outside ? joinEndpoint(outside, apiPort) : reachable(server, nodes),
    servers,
    apiPort,
    hostsEntries: entriesUsed(answers.hosts?.out ?? '', uses, apiAddresses(nodes, delegate)[0] ?? ''),
    caHash: caHashOf(parsed(`the CA in ${admin_kubeconfig}`, 'a certificate', () => certificatesIn(ca))[0]),
    configuration,
    kubelet: mappingIn(textAt(settings, 'kubelet'), 'the ConfigMap kubelet-config'),
    proxy: textAt(settings, 'config.conf')
      ? {
          config: mappingIn(textAt(settings, 'config.conf'), 'the ConfigMap kube-proxy'),
          kubeconfig: textAt(settings, 'kubeconfig.conf'),
          trial: textAt(settings, 'proxyTrial') !== '',
        }
      : null,
    applied,
    addons: textAt(settings, 'addons'),
    hasStaticPods: distribution.steps === 'kubeadm' && files.includes(control_plane_state),
    podNetwork: textAt(settings, 'builtinPodSubnet'),
    sandboxImage: distribution.steps === 'kubeadm' ? (/= ["'](.+)["']/.exec(answers.sandbox.out)?.[1] ?? '') : '',
    nodes,
    clockOffset: parsed("the host's clock", 'a number', () => Number(answers.clock.out) || undefined) - answeredAt,
  };
}

/** The data of the ConfigMaps together. kubectl prints nothing if there is none of them. */
function settingsIn(text: string): Dict {
  if (text.trim() === '') return {};
  const items = parsed("the cluster's settings", 'a list of ConfigMaps', () => {
    const list = valueAt(JSON.parse(text) as Value, 'items');
    return Array.isArray(list) ? list : undefined;
  });
  return Object.assign({}, ...items.map((item) => valueAt(item, 'data')).filter(isDict));
}

function serverIn(kubeconfig: string): string {
  return /server: *["']?https:\/\/([^\s"']+?)\/?["']?\s*$/m.exec(kubeconfig)?.[1] ?? '';
}

/** The address of each control-plane node: first that of the node `preferred`, then those that are Ready. */
export function apiAddresses(nodes: readonly NodeRecord[], preferred: string = ''): string[] {
  const rank = ({ name, ready }: NodeRecord): number => (name === preferred ? 0 : ready ? 1 : 2);
  const planes = nodes.filter((node) => node.control_plane).toSorted((a, b) => rank(a) - rank(b));
  return planes.flatMap(({ addresses }) => addresses.slice(0, 1));
}

/** An admin's kubeconfig may point at the host's own loopback, which is of no use to other hosts. */
function reachable(server: string, nodes: readonly NodeRecord[]): string {
  const [address] = apiAddresses(nodes);
  if (!address) return server;
  return server.replace(/^(127\.0\.0\.1|localhost|\[::1\])(?=:)/, address.includes(':') ? `[${address}]` : address);
}

export function hasExternalEtcd({ configuration }: Cluster): boolean {
  return valueAt(configuration, 'etcd', 'external') !== undefined;
}

export function certificatesDir({ configuration }: Cluster): string {
  return textAt(configuration, 'certificatesDir') || '/etc/kubernetes/pki';
}

/** The distribution as this cluster has it. A kubelet will not start without the CA where its config names it. */
export function laidOutAs(distribution: Distribution, cluster: Cluster | null): Distribution {
  if (!cluster || distribution.steps !== 'kubeadm') return distribution;
  const named = textAt(cluster.kubelet, 'authentication', 'x509', 'clientCAFile');
  return named === distribution.ca ? distribution : { ...distribution, ca: join(certificatesDir(cluster), 'ca.crt') };
}
