# Present from before a node is cordoned until it is back in service. It says whether to uncordon it.
node_upgrade_marker: /var/lib/tsplay/upgrading
node_upgrade_release: '{{ ternary (eq kubernetes_distribution "kubeadm") kubernetes_release k3s_release }}'
node_needs_upgrade: >-
  {{ expr "node_record.version != 'v' ~ node_upgrade_release" }}

# kubeadm upgrades the cluster's own settings from one host, and each node's files on the others.
node_upgrade_leads: >-
  {{ expr "cluster_configuration.get('kubernetesVersion', '') != 'v' ~ kubernetes_release and inventory_hostname == node_upgrade_control_plane | first" }}
node_upgrade_control_plane: >-
  {{ expr "ansible_play_hosts_all | select('in', node_upgrade_pending) | select('in', cluster_control_plane_hosts) | list or ['']" }}
# kubeadm's checks of CoreDNS fail on a cluster that was made without it.
node_upgrade_ignored_checks: >-
  {{ expr "kubeadm_ignore_preflight_errors
           + (['CoreDNSUnsupportedPlugins', 'CoreDNSMigration'] if cluster_configuration.get('dns', {}).get('disabled') else [])" }}
node_upgrade_options: >-
  {{ expr "node_upgrade_ignored_checks | map('regex_replace', '^', '--ignore-preflight-errors=') | list
           + (['--patches=' ~ kubeadm_patches_dir] if kubeadm_patches else [])" }}
