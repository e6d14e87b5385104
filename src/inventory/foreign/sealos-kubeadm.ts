// kubeadm's documents in a Clusterfile. Older releases of sealos write their keys with capitals, as Go has them.
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';
import { Derived } from '../../vars/deferred.js';
import type { Definition, Raw } from '../../vars/layer.js';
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
  ignored,
  isBlank,
  KUBELET,
  listOf,
  mapping,
  SCHEDULER,
  SCHEDULER_FLAGS,
  text,
  texts,
  untranslated,
  volumes,
} from './forms.js';
import { type Section, settingsFrom, type Taken } from './manifest.js';

export const SEALOS_ENDPOINT = 'apiserver.cluster.local';

const CLUSTER = 'kubeadm_cluster_configuration';

/** sealos lists these in every file, and takes them out for the versions that no longer have them. */
const OLD_GATES = ['TTLAfterFinished', 'EphemeralContainers'];

const without = (dict: Dict, isOut: (key: string) => boolean): Dict =>
  Object.fromEntries(Object.entries(dict).filter(([key, value]) => !isOut(key) && !isBlank(value)));

const currentGates = (value: Value | undefined): Dict =>
  without(gates(value ?? {}) ?? {}, (gate) => OLD_GATES.includes(gate));

const programFlags: Form = (value) => {
  const found = flags(value);
  const kept = found?.['feature-gates'] && gatesText(currentGates(found['feature-gates']));
  return found && without({ ...found, 'feature-gates': kept ?? '' }, () => false);
};

/** sealos gives each node its own. */
const kubeletFlags: Form = (value) => {
  const found = flags(value);
  return found && without(found, (flag) => flag === 'node-ip');
};

const taint: Form<string> = (value) => {
  const { key, value: given, effect } = mapping(value) ?? {};
  return key && effect ? `${key}${given ? `=${given}` : ''}:${effect}` : undefined;
};

/** tsplay works out by itself whether a control-plane host takes pods. */
const taints: Form = (value) =>
  listOf(taint)(value)?.filter((each) => !/^node-role\.kubernetes\.io\/(master|control-plane):/.test(each));

export const NODE_FIELDS: readonly Field[] = [
  ['nodeRegistration.kubeletExtraArgs', 'kubelet_extra_args', kubeletFlags],
  ['nodeRegistration.taints', 'node_taints', taints],
  ['nodeRegistration.ignorePreflightErrors', 'kubeadm_ignore_preflight_errors', texts],
  untranslated('nodeRegistration.imagePullPolicy', 'IfNotPresent'),
  untranslated('nodeRegistration.imagePullSerial', true),
  untranslated('localAPIEndpoint.bindPort', 0, 6443),
  untranslated('controlPlane.localAPIEndpoint.bindPort', 0, 6443),
  untranslated('caCertPath', '/etc/kubernetes/pki/ca.crt'),
  untranslated('dryRun', false),
  ...['nodeRegistration.criSocket', 'discovery', 'certificateKey', 'controlPlane.certificateKey'].map(ignored),
  ...['localAPIEndpoint.advertiseAddress', 'controlPlane.localAPIEndpoint.advertiseAddress'].map(ignored),
];

export const CLUSTER_FIELDS: readonly Field[] = [
  ['clusterName', 'cluster_name', text],
  ['imageRepository', 'kubernetes_image_repository', text],
  [
    'controlPlaneEndpoint',
    'control_plane_endpoint',
    (value) => (text(value)?.startsWith(`${SEALOS_ENDPOINT}:`) ? value : undefined),
  ],
  ['networking.podSubnet', 'pod_subnet', text],
  ['networking.serviceSubnet', 'service_subnet', text],
  ['networking.dnsDomain', 'dns_domain', text],
  ['apiServer.certSANs', `${API_SERVER}.certSANs`, texts],
  ['apiServer.extraArgs', API_SERVER_FLAGS, programFlags],
  ['apiServer.extraVolumes', `${API_SERVER}.extraVolumes`, volumes],
  ['controllerManager.extraArgs', CONTROLLER_FLAGS, programFlags],
  ['controllerManager.extraVolumes', `${CONTROLLER}.extraVolumes`, volumes],
  ['scheduler.extraArgs', SCHEDULER_FLAGS, programFlags],
  ['scheduler.extraVolumes', `${SCHEDULER}.extraVolumes`, volumes],
  ['etcd.local.extraArgs', `${CLUSTER}.etcd.local.extraArgs`, flags],
  ['etcd.local.dataDir', `${CLUSTER}.etcd.local.dataDir`, text, '/var/lib/etcd'],
  ['etcd.local.serverCertSANs', `${CLUSTER}.etcd.local.serverCertSANs`, texts],
  ['etcd.local.peerCertSANs', `${CLUSTER}.etcd.local.peerCertSANs`, texts],
  ['dns.imageRepository', `${CLUSTER}.dns.imageRepository`, text],
  ['dns.imageTag', `${CLUSTER}.dns.imageTag`, text],
  ['featureGates', `${CLUSTER}.featureGates`, gates],
  untranslated('certificatesDir', '/etc/kubernetes/pki'),
  untranslated('dns.type', 'CoreDNS'),
  untranslated('useHyperKubeImage', false),
  untranslated('apiServer.timeoutForControlPlane', '4m0s'),
];

export const KUBEADM_KINDS: readonly string[] = [
  'ClusterConfiguration',
  'InitConfiguration',
  'JoinConfiguration',
  'KubeletConfiguration',
];

export function firstHostIn(group: string, scope: Scope): string | undefined {
  const groups = scope.get('groups');
  const hosts = isDict(groups) ? own(groups, group) : undefined;
  return Array.isArray(hosts) ? text(hosts[0] ?? null) : undefined;
}

/** `version` is that of the Kubernetes image, which sealos goes by. */
export function kubeadmVariables(
  documents: ReadonlyMap<string, Section>,
  version: Raw | undefined,
): Record<string, Definition | undefined> {
  const [cluster, init, join, kubelet] = KUBEADM_KINDS.map((kind) => documents.get(kind));
  const [first = {}, others = {}] = [init, join].map((document) => document && settingsFrom(document, NODE_FIELDS));
  return {
    ...(cluster && clusterSettings(cluster, version)),
    ...Object.fromEntries(
      Object.keys({ ...first, ...others }).map((name) => [name, byTurn(first[name], others[name])]),
    ),
    [KUBELET]: kubelet && kubeletConfiguration(kubelet),
  };
}

/** The first master takes the InitConfiguration, and every other host the JoinConfiguration. */
function byTurn(first: Taken | undefined, others: Taken | undefined): Definition | undefined {
  const { at, raw } = (others ?? first) as Taken;
  if (isBlank(first?.raw) && isBlank(others?.raw)) return undefined;
  const resolve = (scope: Scope): Value => {
    const isFirst = firstHostIn('kube_control_plane', scope) === scope.get('inventory_hostname');
    return (isFirst ? first : others)?.raw ?? (Array.isArray(raw) ? [] : {});
  };
  return { raw: new Derived('InitConfiguration or JoinConfiguration', at, resolve), at };
}

/** A policy that comes with sealos's image. Without it the API server would not start. */
const AUDIT_POLICY = '/etc/kubernetes/audit-policy.yml';

function clusterSettings(document: Section, version: Raw | undefined): Record<string, Definition | undefined> {
  const settings = settingsFrom(document, CLUSTER_FIELDS);
  const server = mapping(mapping(settings[CLUSTER]?.raw ?? null)?.apiServer ?? null);
  const serverFlags = mapping(server?.extraArgs ?? null);
  if (server && serverFlags?.['audit-policy-file'] === AUDIT_POLICY) {
    server.extraArgs = without(serverFlags, (flag) => flag.startsWith('audit-'));
    const why = "the policy comes with sealos's image";
    document.file.leave({ name: `${document.path}.apiServer.extraArgs.audit-*`, at: document.at, why });
  }
  const declared = document.take('kubernetesVersion', (value) => (version ? undefined : text(value)), String(version));
  return { ...settings, kubernetes_version: declared };
}

/** The keys that sealos sets by what it finds on a node, with the values that tsplay has too. */
const BY_NODE: Readonly<Record<string, Value[]>> = {
  cgroupDriver: ['systemd'],
  containerRuntimeEndpoint: ['unix:///run/containerd/containerd.sock'],
  imageServiceEndpoint: [],
};

/** sealos writes the items of its default lists twice, which the kubelet refuses. */
const once = (value: Value): Value => (Array.isArray(value) ? [...new Set(value)] : value);

function kubeletConfiguration(document: Section): Definition | undefined {
  const entries = document
    .keys()
    .filter((key) => !['apiVersion', 'kind', 'metadata'].includes(key))
    .map((key) => {
      const usual = own(BY_NODE, key);
      const form: Form = key === 'featureGates' ? currentGates : (value) => (usual ? undefined : once(value));
      return [key, document.take(key, form, ...(usual ?? []))?.raw ?? null];
    });
  const raw = without(Object.fromEntries(entries), () => false);
  return isBlank(raw) ? undefined : { raw, at: document.at };
}
