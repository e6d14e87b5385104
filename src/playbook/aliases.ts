export interface RoleAlias {
  readonly role: string;
  readonly tasksFrom?: string;
  /** The new file for each `tasks_from` of the old role, both without an extension. */
  readonly files?: Readonly<Record<string, string>>;
  /** For a role that only listed others: what follows `role`, each with the condition that it has in the playbooks. */
  readonly followedBy?: readonly Phase[];
}

export interface Phase {
  readonly role: string;
  readonly tasksFrom?: string;
  readonly when?: string;
  readonly skipReason?: string;
  readonly vars?: Readonly<Record<string, string>>;
}

const CREATE_OR_JOIN: readonly Phase[] = [{ role: 'join', tasksFrom: 'init' }, { role: 'join' }];

/** Names that bundled roles had in an earlier release, and what does their work now. */
export const ROLE_ALIASES: Readonly<Record<string, RoleAlias>> = {
  etcd_status: { role: 'etcd', tasksFrom: 'survey' },
  etcd_spec: { role: 'etcd', tasksFrom: 'declare' },
  etcd_preflight: { role: 'etcd', tasksFrom: 'preflight' },
  etcd_install: { role: 'etcd', tasksFrom: 'install' },
  etcd_certs: { role: 'etcd', tasksFrom: 'certificates', files: { check: 'trusted-ca' } },
  etcd_member: { role: 'etcd', tasksFrom: 'start' },
  etcd_membership: { role: 'etcd', tasksFrom: 'membership' },
  etcd_rollout: { role: 'etcd', tasksFrom: 'rollout' },
  etcd_snapshot: { role: 'etcd', tasksFrom: 'snapshot' },
  etcd_restore: {
    role: 'etcd',
    tasksFrom: 'restore-swap',
    files: { check: 'restore-preflight', unpack: 'restore-unpack' },
  },
  etcd_client: { role: 'etcd', tasksFrom: 'client' },
  prepare: {
    role: 'cluster',
    followedBy: [
      { role: 'artifacts', vars: { artifacts: '{{ node_plan.artifacts }}' } },
      { role: 'configure_os', when: 'node_plan.os.due', skipReason: '{{ node_plan.os.skip_reason }}' },
      { role: 'containerd', when: 'node_plan.containerd is not none' },
      { role: 'kubernetes', tasksFrom: 'configure', when: 'node_plan.k3s is not none' },
    ],
  },
  cluster_status: { role: 'cluster', tasksFrom: 'observe' },
  registries: { role: 'cluster', tasksFrom: 'settings' },
  preflight: { role: 'cluster', tasksFrom: 'preflight' },
  cluster_settings: { role: 'cluster', tasksFrom: 'differences' },
  kubeconfig: { role: 'cluster', tasksFrom: 'kubeconfig' },
  artifacts_fetch: { role: 'artifacts', tasksFrom: 'fetch' },
  membership: { role: 'kubernetes', followedBy: [...CREATE_OR_JOIN, { role: 'pod_network' }] },
  kubernetes_binaries: { role: 'kubernetes' },
  k3s: {
    role: 'kubernetes',
    files: { binary: 'k3s/install', settings: 'k3s/configure', upgrade: 'k3s/upgrade' },
    followedBy: CREATE_OR_JOIN,
  },
  kubeadm_init: { role: 'join', tasksFrom: 'init' },
  kubeadm_join: { role: 'join' },
  node_drain: { role: 'node_remove', tasksFrom: 'drain' },
};

/** Bundled roles that the first release lacked. A user's role of such a name may have nothing to do with them. */
export const LATER_ROLES: readonly string[] = [
  'cluster',
  'etcd',
  'join',
  'kubernetes',
  'reconfigure',
  'endpoint',
  'certificates',
  'backup',
  'addons',
  'node_patch',
];
