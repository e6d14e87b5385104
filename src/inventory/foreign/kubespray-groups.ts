import type { HostTable } from '../table.js';

export const OLD_GROUP_NAMES: Readonly<Record<string, string>> = {
  'kube-master': 'kube_control_plane',
  kube_master: 'kube_control_plane',
  'kube-node': 'kube_node',
  'calico-rr': 'calico_rr',
  'no-floating': 'no_floating',
  'k8s-cluster': 'k8s_cluster',
};

/** The groups that Kubespray's inventories leave for its playbooks to make. */
export function implyKubesprayGroups(table: HostTable): void {
  const isDeclared = table.hasGroup('k8s_cluster');
  const old = Object.entries(OLD_GROUP_NAMES).filter(([name]) => table.hasGroup(name));
  const members = old.length > 0 ? table.groups() : undefined;
  // Hosts are added, and not the old group as a child, which would change whose variables win.
  for (const [name, current] of old) {
    const present = new Set(members?.get(current));
    for (const host of members?.get(name) ?? []) if (!present.has(host)) table.host(host, current);
  }
  // Most settings are in group_vars/k8s_cluster. Without that group, they would silently reach no host.
  const parts = ['kube_control_plane', 'kube_node', 'calico_rr'].filter((name) => table.hasGroup(name));
  if (isDeclared || parts.length === 0) return;
  if (!table.varsFolders.some((read) => read('group_vars', 'k8s_cluster').length > 0)) return;
  for (const part of parts) table.link('k8s_cluster', part);
}
