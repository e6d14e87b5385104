// k3s, and k8e, a fork with the same flags and other paths.
import type { Dict } from '../../document/value.js';
import { splitEndpoint } from '../addresses.js';
import type { Artifact } from '../artifact.js';
import { HOST_PATHS } from '../host-paths.js';
import type { Stamps } from '../observe/stamps.js';
import { ANY_REGISTRY, PEM_KINDS, type Registry } from '../settings/registries.js';
import { artifactPath, releases } from './artifacts.js';
import { nodeAddresses } from './dual-stack.js';
import { k3sMirrorUrl, withHubLogin } from './k3s-registries.js';
import { k8eHasCilium } from './k8e.js';
import { isEmpty, withoutEmpty } from './merge.js';
import { mirrorsOf } from './mirrors.js';
import { type Refusal, refuseIf, releaseOf, type Situation } from './model.js';
import { initialTaints } from './node-object.js';
import { environmentLines, proxyVariables } from './proxy.js';
import type { Runtime, RuntimeFile } from './runtime-files.js';

export type K3sPlan = {
  readonly file: string;
  readonly binary: string;
  readonly unit: string;
  readonly token_file: string;
  /** Prints a token on a server. A server needs the cluster's own, which also decrypts its keys. An agent gets a short-lived one. */
  readonly token_command: string[];
  /** What is settled when the node joins. */
  readonly config: Dict;
  /** What every run brings in line, on members too. */
  readonly settings: Dict;
  readonly registries: Record<string, Registry & { name: string; endpoints: string[]; tls_files: Dict }>;
  /** The lines of the proxy's file of variables. */
  readonly proxy: string[];
  /** Whether one of its files is newer than the process, which reads them only as it starts. */
  readonly outdated: boolean;
  readonly folders: string[];
  readonly files: (RuntimeFile & { secret: boolean })[];
};

const WITHOUT_NETWORK: Readonly<Record<string, Dict>> = {
  k3s: { 'flannel-backend': 'none', 'disable-network-policy': true },
  k8e: { 'disable-cilium': true },
};

const TLS_KEYS = { ca: 'ca_file', client_cert: 'cert_file', client_key: 'key_file' };

/** Where nodes and the saved kubeconfig reach the servers. */
export function k3sEndpoint({ declared, cluster }: Situation): string {
  const endpoint = declared.settings.control_plane_endpoint || cluster?.endpoint || '';
  return endpoint && splitEndpoint(endpoint).port === undefined ? `${endpoint}:6443` : endpoint;
}

/** The keys of a server's config.yaml that shape the cluster, by the setting that each comes from. */
export function k3sClusterConfig(situation: Situation) {
  const { settings } = situation.declared;
  const { name } = situation.distribution;
  const hasNetwork = name !== 'k8e' || k8eHasCilium(releaseOf(situation));
  const endpoint = settings.control_plane_endpoint;
  return {
    pod_subnet: withoutEmpty({ 'cluster-cidr': settings.pod_subnet }),
    service_subnet: withoutEmpty({ 'service-cidr': settings.service_subnet }),
    dns_domain: withoutEmpty({ 'cluster-domain': settings.dns_domain }),
    control_plane_endpoint: withoutEmpty({ 'tls-san': endpoint && [splitEndpoint(endpoint).host.toLowerCase()] }),
    pod_network: (settings.pod_network === 'none' && hasNetwork && WITHOUT_NETWORK[name]) || {},
  };
}

export function planK3s(
  situation: Situation,
  found: Stamps,
): { plan: K3sPlan; runtime: Runtime; artifacts: Artifact[]; refusals: Refusal[] } {
  const { declared, cluster, host, membership, distribution } = situation;
  const { settings, isControlPlane } = declared;
  const { name, config_dir, data_dir } = distribution;
  const registries = withHubLogin(declared.registries, name, membership.node?.version || releaseOf(situation));
  const artifact = releases(settings, host.machine.arch).k3s(distribution, releaseOf(situation));
  const token_file = `${config_dir}/tsplay-token`;
  const pemPath = (registry: string, kind: string): string => `${config_dir}/tsplay-certs/${registry}-${kind}.pem`;
  const pemsOf = (entry: Registry) => PEM_KINDS.filter((kind) => entry[kind]);
  const kept: Dict = {
    ...withoutEmpty({
      'pause-image': settings.containerd_sandbox_image,
      snapshotter: settings.containerd_snapshotter,
      // A "+" adds to a list of config.yaml.
      'kubelet-arg+': Object.entries(settings.kubelet_extra_args).map((pair) => pair.join('=')),
    }),
    ...(isControlPlane ? settings.k3s_server_config : settings.k3s_agent_config),
  };
  const file = (path: string, template: string, secret: boolean, vars: Dict = {}) => ({
    path,
    template: `k3s/${template}`,
    mode: '600',
    vars,
    secret,
  });
  const unit = isControlPlane ? name : `${name}-agent`;
  const dropIns = `/etc/systemd/system/${unit}.service.d`;
  const proxy = environmentLines(proxyVariables(situation));
  const described = (entry: Registry): K3sPlan['registries'][string] => ({
    ...entry,
    name: entry.host === ANY_REGISTRY ? '*' : entry.host,
    endpoints: [
      ...mirrorsOf(entry, registries).map(({ url }) => k3sMirrorUrl(url)),
      ...(entry.plain_http ? [`http://${entry.host}`] : []),
    ],
    tls_files: Object.fromEntries(pemsOf(entry).map((kind) => [TLS_KEYS[kind], pemPath(entry.host, kind)])),
  });
  const outdated = membership.member && (host.k3s?.edited ?? []).some((path) => found.get(path)?.ours);
  const theirs = `${config_dir}/registries.yaml`;
  return {
    artifacts: [artifact],
    refusals: refuseIf(
      membership.member &&
        registries.length > 0 &&
        found.get(theirs)?.ours === false &&
        !settings.containerd_discard.includes(theirs),
      `${theirs} is someone else's, and would be replaced: declare all of its registries, and name it in containerd_discard`,
    ),
    runtime: {
      found,
      programs: [],
      unsettled: outdated || host.files.has(HOST_PATHS.k3s_rollback),
      batch: membership.member ? settings.containerd_restart_batch : 0,
    },
    plan: {
      file: artifactPath(declared.artifactRoot, artifact),
      binary: `/usr/local/bin/${name}`,
      unit,
      token_file,
      token_command: isControlPlane
        ? ['cat', `${data_dir}/server/token`]
        : [name, 'token', 'create', '--ttl=15m', `--description=tsplay: join ${membership.name}`],
      config: withoutEmpty({
        'node-name': membership.name,
        'node-ip': nodeAddresses(situation).join(','),
        'node-taint': initialTaints(situation),
        ...(cluster
          ? { server: `https://${k3sEndpoint(situation)}`, 'token-file': token_file }
          : { 'cluster-init': true }),
        ...(isControlPlane && Object.assign({}, ...Object.values(k3sClusterConfig(situation)))),
      }),
      settings: kept,
      registries: Object.fromEntries(registries.map((entry) => [entry.host, described(entry)])),
      proxy,
      outdated,
      folders: [`${config_dir}/config.yaml.d`, `${config_dir}/tsplay-certs`, ...(proxy.length > 0 ? [dropIns] : [])],
      files: [
        // The drop-in does nothing without that file, so it stays when the proxy goes, and needs no rollback.
        ...(proxy.length > 0
          ? [
              file(`${config_dir}/tsplay-proxy.env`, 'proxy.env.hbs', false),
              { ...file(`${dropIns}/zz-tsplay.conf`, 'drop-in.conf.hbs', false), mode: '644' },
            ]
          : []),
        ...(isEmpty(kept) ? [] : [file(`${config_dir}/config.yaml.d/50-tsplay.yaml`, 'settings.yaml.hbs', false)]),
        ...(registries.length > 0 ? [file(`${config_dir}/registries.yaml`, 'registries.yaml.hbs', true)] : []),
        ...registries.flatMap((entry) =>
          pemsOf(entry).map((kind) =>
            file(pemPath(entry.host, kind), 'pem.hbs', kind === 'client_key', { pem: { registry: entry.host, kind } }),
          ),
        ),
      ],
    },
  };
}
