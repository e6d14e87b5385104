/** What tsplay keeps on a host. Later releases must go on reading these. The roles see them as `node_paths`. */
export const HOST_PATHS = {
  /** Present from just before a host starts to join, or to create a cluster, until it has finished. */
  join_marker: '/var/lib/tsplay/joining',
  /** Present from before a node is cordoned until it is back in service. It says whether to uncordon it. */
  upgrade_marker: '/var/lib/tsplay/upgrading',
  /** Likewise, while a node is patched. */
  patch_marker: '/var/lib/tsplay/patching',
  containerd_rollback: '/var/lib/tsplay/containerd-rollback',
  k3s_rollback: '/var/lib/tsplay/k3s-rollback',
  /** What tsplay has set on the host, and what was there before. */
  applied: '/var/lib/tsplay/applied.json',
  /** The files that "tsplay apply" is replacing. Its list `paths` is there from the first change until the host is healthy. */
  apply_rollback: '/var/lib/tsplay/apply-rollback',
  kubeadm_patches: '/var/lib/tsplay/kubeadm-patches',
  /** What an upgrade has brought and not yet installed. Not in /var, which may forbid running programs. */
  staged: '/usr/local/lib/tsplay-staged',
  api_relay: '/etc/tsplay-api-relay.cfg',
  /** containerd's unit copies its config here as it starts. */
  loaded_config: '/run/tsplay/containerd.toml',
  /** The proxy's variables. A unit's own Environment= would show a password to every user. */
  containerd_proxy: '/etc/containerd/tsplay-proxy.env',
  containerd_socket: '/run/containerd/containerd.sock',
  /** sudo leaves /usr/local out of PATH on the RHEL family. */
  programs: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
} as const;

export const CONTAINERD_CONFIG = '/etc/containerd/config.toml';
export const CONTAINERD_UNIT = '/etc/systemd/system/containerd.service';
/** Named so that it is read after those of others. */
export const CONTAINERD_DROP_IN = `${CONTAINERD_UNIT}.d/zz-tsplay.conf`;
export const CERTS_DIR = '/etc/containerd/certs.d';
export const DROP_IN_DIR = '/etc/containerd/conf.d';
export const MANIFESTS = '/etc/kubernetes/manifests';
export const ETCD_MANIFEST = `${MANIFESTS}/etcd.yaml`;
/** The files that tsplay gives the API server. */
export const API_FILES = '/etc/kubernetes/tsplay';
export const OS_FILES = {
  sysctls: '/etc/sysctl.d/99-tsplay.conf',
  modules: '/etc/modules-load.d/tsplay.conf',
} as const;

/** In kube-system: the cluster's own record of what tsplay has set. */
export const APPLIED_MAP = 'tsplay-applied';
/** Likewise, for the add-ons. */
export const ADDONS_MAP = 'tsplay-addons';

/** How the first line of a file starts if tsplay wrote it. */
export const WRITTEN_BY_TSPLAY = '# Written by tsplay';
