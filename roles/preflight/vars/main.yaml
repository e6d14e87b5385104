preflight_os_families: [Debian, RedHat]
preflight_version_variables: [kubernetes_version, containerd_version, runc_version, cni_plugins_version]
preflight_version_pattern: 'v?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$'
preflight_label_key_pattern: '([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?'
preflight_label_value_pattern: '([A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?)?'

# etcd's ports are left to kubeadm, since the host may run an etcd of its own on purpose.
preflight_ports: '{{ expr "[10250, 6443, 10257, 10259] if node_is_control_plane else [10250]" }}'
preflight_folders: ['{{ default containerd_root "/var/lib/containerd" true }}', /var/lib/kubelet]

preflight_endpoint: '{{ urlsplit (concat "https://" cluster_endpoint) }}'
