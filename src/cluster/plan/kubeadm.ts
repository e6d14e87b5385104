import { join, relative, resolve } from 'node:path';
import type { Dict, Value } from '../../document/value.js';
import type { Artifact } from '../artifact.js';
import { ETCD_MANIFEST, HOST_PATHS } from '../host-paths.js';
import { type Cluster, certificatesDir, hasExternalEtcd } from '../observe/cluster.js';
import { textAt, valueAt } from '../observe/documents.js';
import { apiServerLayers, ENCRYPTION } from '../reconfigure/api-server.js';
import { encryptionAt } from '../reconfigure/encryption.js';
import { keyed, unkeyed } from '../reconfigure/keyed.js';
import { VERSIONS } from '../settings/binaries.js';
import type { Settings } from '../settings/groups.js';
import { isBefore } from '../version.js';
import { artifactPath, KUBERNETES_PROGRAMS, needsCrictl, releases } from './artifacts.js';
import { nodeAddresses } from './dual-stack.js';
import { inOwnForm } from './extra-args.js';
import { isEmpty, merged, withoutEmpty } from './merge.js';
import { mismatches } from './mismatches.js';
import { releaseOf, type Situation } from './model.js';
import { initialTaints } from './node-object.js';
import { type Programs, programsOf } from './programs.js';

export type KubeadmPlan = {
  /** The files on the controller, by program. crictl's is empty unless it is needed. */
  readonly files: Record<(typeof KUBERNETES_PROGRAMS)[number] | 'cni_plugins' | 'crictl', string>;
  /** Where each is to be on the host. */
  readonly programs: Programs;
  /** False on a member that has a unit for its kubelet, whoever wrote it. */
  readonly writes_unit: boolean;
  readonly patches: { file: string; patch: Value }[];
  /** The documents for "kubeadm init". */
  readonly init: Dict[];
  /** What the API server of a new cluster reads. One that joins gets the cluster's. */
  readonly api_files: { path: string; content: string }[];
  /** The JoinConfiguration, but for its token. */
  readonly join: Dict;
  readonly discovery_timeout: string;
  /** What every control-plane host has the same. */
  readonly shared_files: { path: string; mode: string }[];
  readonly reset_command: string[];
};

export const CRI_SOCKET = `unix://${HOST_PATHS.containerd_socket}`;

/** The part of the ClusterConfiguration that the inventory gives. */
export function declaredConfiguration(settings: Settings): Dict {
  const networking = withoutEmpty({
    podSubnet: settings.pod_subnet,
    serviceSubnet: settings.service_subnet,
    dnsDomain: settings.dns_domain,
  });
  const named = {
    clusterName: settings.cluster_name,
    controlPlaneEndpoint: settings.control_plane_endpoint,
    networking,
  };
  const own = settings.kubeadm_cluster_configuration;
  const layers = apiServerLayers(settings).map(([, layer]) => layer);
  return merged(withoutEmpty(named), layers.length > 0 ? unkeyed(merged(...layers, keyed(own))) : own);
}

/** kubeadm reads the target, the order and the type from each file's name. */
export function patchFiles({ kubeadm_patches }: Settings): KubeadmPlan['patches'] {
  return kubeadm_patches.map(({ target, type = 'strategic', patch }, index) => ({
    file: `${target}${100 + index}+${type}.json`,
    patch,
  }));
}

export const KUBELET_PATCH = 'kubeletconfiguration099+merge.json';

/** A node that joins takes the cluster's kubelet configuration, so declared keys that this lacks come as a patch. */
function patchesFor(situation: Situation): KubeadmPlan['patches'] {
  const { declared, cluster, membership } = situation;
  const joins = cluster && !membership.member && !isBefore(releaseOf(situation), '1.25');
  // containerd follows the cluster's cgroup driver, so the kubelet must too.
  const lacking = Object.entries(declared.settings.kubeadm_kubelet_configuration).filter(
    ([key, value]) => joins && key !== 'cgroupDriver' && mismatches({ [key]: value }, cluster.kubelet).length > 0,
  );
  const own = lacking.length > 0 ? [{ file: KUBELET_PATCH, patch: Object.fromEntries(lacking) }] : [];
  return [...own, ...patchFiles(declared.settings)];
}

/** Whether the API servers use the etcd of the group "etcd". A running cluster keeps the kind that it has. */
export function usesEtcdGroup({ declared, cluster }: Situation): boolean {
  return declared.settings.etcd_external && (!cluster || hasExternalEtcd(cluster));
}

/**
 * Whether a reset may run kubeadm's phase for etcd. Without a manifest that phase empties /var/lib/etcd, whoever keeps
 * data there, so it runs only for a member that this host's own cut-off join or init started.
 */
export function resetsOwnEtcd({ declared, cluster, host, membership, distribution }: Situation): boolean {
  const isStacked = cluster ? !hasExternalEtcd(cluster) : !declared.settings.etcd_external;
  const wasControlPlane = declared.isControlPlane || host.files.has(distribution.control_plane_state);
  return isStacked && wasControlPlane && membership.unfinished && host.files.has(ETCD_MANIFEST);
}

/** The plugins of a member that another tool set up may be newer than the default, or a package's. */
export function installsCni({ declared: { settings }, host, membership }: Situation): boolean {
  const isChosen = settings.cni_plugins_version !== VERSIONS.cni_plugins_version.default;
  return !membership.member || settings.kubernetes_binaries_install || host.kubelet.ours || isChosen;
}

/** A reset empties its folder of certificates. One outside /etc/kubernetes may hold others' files too. */
export function folderToEmpty(cluster: Cluster | null): string {
  const folder = cluster ? resolve('/', certificatesDir(cluster)) : '';
  return folder.startsWith('/etc/kubernetes/') ? folder : '/etc/kubernetes/pki';
}

export function planKubeadm(situation: Situation): { plan: KubeadmPlan; artifacts: Artifact[]; cni: Artifact } {
  const { declared, cluster, host, membership, distribution } = situation;
  const { settings } = declared;
  const release = releaseOf(situation);
  const published = releases(settings, host.machine.arch);
  const path = (artifact: Artifact): string => artifactPath(declared.artifactRoot, artifact);
  const program = (name: string): Artifact => published.kubernetes(name, release);
  const plugins = published.cniPlugins(settings.cni_plugins_version);
  const crictl = needsCrictl(release) && !host.machine.hasCrictl ? [published.crictl(release)] : [];
  const isBeta3 = isBefore(release, '1.31');
  const node = nodeSection(situation, isBeta3);
  const proxy = settings.kube_proxy_configuration;
  const localAPIEndpoint = { advertiseAddress: membership.address };
  return {
    artifacts: [...KUBERNETES_PROGRAMS.map(program), ...(installsCni(situation) ? [plugins] : []), ...crictl],
    cni: plugins,
    plan: {
      files: {
        kubeadm: path(program('kubeadm')),
        kubelet: path(program('kubelet')),
        kubectl: path(program('kubectl')),
        cni_plugins: path(plugins),
        crictl: crictl.map(path)[0] ?? '',
      },
      programs: programsOf(situation),
      writes_unit: !membership.member || host.kubelet.program === '',
      patches: patchesFor(situation),
      init: [
        // Each host that joins gets a token of its own, so the one that kubeadm makes here expires at once.
        {
          ...node,
          kind: 'InitConfiguration',
          localAPIEndpoint,
          bootstrapTokens: [{ ttl: '1s', description: 'tsplay: unused' }],
        },
        inOwnForm(clusterConfiguration(situation, String(node.apiVersion))),
        merged(
          {
            apiVersion: 'kubelet.config.k8s.io/v1beta1',
            kind: 'KubeletConfiguration',
            cgroupDriver: settings.containerd_cgroup_driver || 'systemd',
          },
          settings.kubeadm_kubelet_configuration,
        ),
        ...(isEmpty(proxy)
          ? []
          : [{ apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration', ...proxy }]),
      ],
      api_files: Object.entries(
        cluster ? {} : { ...declared.apiFiles, [ENCRYPTION]: encryptionAt('final', settings.encryption_secret, null) },
      ).flatMap(([path, content]) => (content ? [{ path, content }] : [])),
      join: {
        ...node,
        kind: 'JoinConfiguration',
        caCertPath: distribution.ca,
        ...(declared.isControlPlane && { controlPlane: { localAPIEndpoint } }),
      },
      discovery_timeout: isBeta3 ? `${settings.kubeadm_timeout}s` : '',
      shared_files: cluster ? sharedFiles(cluster, usesEtcdGroup(situation)) : [],
      reset_command: [
        'kubeadm',
        'reset',
        '--force',
        `--cri-socket=${CRI_SOCKET}`,
        `--cert-dir=${folderToEmpty(cluster)}`,
        ...(resetsOwnEtcd(situation) ? [] : ['--skip-phases=remove-etcd-member']),
      ],
    },
  };
}

/** What an InitConfiguration and a JoinConfiguration have in common. */
function nodeSection(situation: Situation, isBeta3: boolean): Dict {
  const {
    declared: { settings },
    membership,
  } = situation;
  const flags = { 'node-ip': nodeAddresses(situation).join(','), ...settings.kubelet_extra_args };
  const stages = ['discovery', 'tlsBootstrap', 'kubeletHealthCheck', 'controlPlaneComponentHealthCheck', 'etcdAPICall'];
  return {
    apiVersion: `kubeadm.k8s.io/${isBeta3 ? 'v1beta3' : 'v1beta4'}`,
    ...(!isBeta3 && { timeouts: Object.fromEntries(stages.map((stage) => [stage, `${settings.kubeadm_timeout}s`])) }),
    ...(patchesFor(situation).length > 0 && { patches: { directory: HOST_PATHS.kubeadm_patches } }),
    nodeRegistration: {
      name: membership.name,
      criSocket: CRI_SOCKET,
      ignorePreflightErrors: settings.kubeadm_ignore_preflight_errors,
      taints: initialTaints(situation).map((taint) => {
        const [, key = '', value = '', effect = ''] = /^([^=:]*)=?(.*):(.*)$/.exec(taint) ?? [];
        return { key, value, effect };
      }),
      kubeletExtraArgs: isBeta3 ? flags : Object.entries(flags).map(([name, value]) => ({ name, value })),
    },
  };
}

function clusterConfiguration(situation: Situation, apiVersion: string): Dict {
  const {
    declared: { settings },
    run,
  } = situation;
  return merged(
    {
      apiVersion,
      kind: 'ClusterConfiguration',
      kubernetesVersion: `v${releaseOf(situation)}`,
      imageRepository: settings.kubernetes_image_repository,
      networking: { podSubnet: '10.244.0.0/16' },
    },
    usesEtcdGroup(situation) ? { etcd: { external: run.etcdClient } } : {},
    declaredConfiguration(settings),
  );
}

const FILE_FLAGS =
  /^(audit-policy-file|audit-webhook-config-file|encryption-provider-config|oidc-ca-file|authentication-config|authorization-config)$/;

/** The files that the cluster's API servers will not start without, by their place on the host. */
function filesOfFlags({ configuration }: Cluster): string[] {
  const { extraArgs, extraVolumes } = Object(keyed(configuration).apiServer) as Record<string, Dict | undefined>;
  return Object.entries(extraArgs ?? {}).flatMap(([name, path]) => {
    if (!FILE_FLAGS.test(name) || typeof path !== 'string' || !path.startsWith('/')) return [];
    const volume = Object.values(extraVolumes ?? {}).find((each) =>
      `${path}/`.startsWith(join(textAt(each, 'mountPath'), '/')),
    );
    return volume ? join(textAt(volume, 'hostPath'), relative(textAt(volume, 'mountPath'), path)) : path;
  });
}

/** A host that gets a certificate of its own for etcd keeps that. */
function sharedFiles(cluster: Cluster, hasOwnEtcdClient: boolean): KubeadmPlan['shared_files'] {
  const external = hasExternalEtcd(cluster);
  const keys = [
    'ca.crt',
    'ca.key',
    'sa.key',
    'sa.pub',
    'front-proxy-ca.crt',
    'front-proxy-ca.key',
    ...(external ? [] : ['etcd/ca.crt', 'etcd/ca.key']),
  ];
  const client = hasOwnEtcdClient
    ? []
    : ['caFile', 'certFile', 'keyFile'].flatMap((key) => textAt(cluster.configuration, 'etcd', 'external', key) || []);
  return [...keys.map((name) => join(certificatesDir(cluster), name)), ...client, ...filesOfFlags(cluster)].map(
    (path) => ({
      path,
      mode: /\.(crt|pub)$/.test(path) ? '0644' : '0600',
    }),
  );
}

/** kubeadm upgrades the cluster's own settings from one host, and each node's files on the others. */
export function upgradeCommand(
  situation: Situation,
  leads: boolean,
  { kubeadm, skipped, patches }: { kubeadm: string; skipped: readonly string[]; patches: string },
): string[] {
  const {
    declared: { settings },
    cluster,
  } = situation;
  const target = `v${releaseOf(situation)}`;
  const applies = leads && textAt(cluster?.configuration, 'kubernetesVersion') !== target;
  // kubeadm's checks of CoreDNS fail on a cluster that was made without it, and mean nothing for one of another's.
  const dns =
    valueAt(cluster?.configuration, 'dns', 'disabled') || skipped.includes('coredns')
      ? ['CoreDNSUnsupportedPlugins', 'CoreDNSMigration']
      : [];
  return [
    ...[kubeadm, 'upgrade', ...(applies ? ['apply', target, '--yes'] : ['node'])],
    ...[...settings.kubeadm_ignore_preflight_errors, ...dns].map((name) => `--ignore-preflight-errors=${name}`),
    ...skipped.map((name) => `--skip-phases=addon/${name}`),
    ...(patches ? [`--patches=${patches}`] : []),
  ];
}
