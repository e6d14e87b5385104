kubeadm_api_version: >-
  {{ expr "'v1beta4' if kubernetes_release is version('1.31', '>=') else 'v1beta3'" }}
kubeadm_cri_socket: unix:///run/containerd/containerd.sock
kubeadm_kubelet_args: '{{ combine (dict node-ip=node_ip) kubelet_extra_args }}'
kubeadm_patches_dir: /var/lib/tsplay/kubeadm-patches

# A control-plane host takes ordinary pods only if it is in kube_node too.
node_initial_taints: >-
  {{ expr "node_taints | default([], true) | union(['node-role.kubernetes.io/control-plane:NoSchedule']
           if node_is_control_plane and 'kube_node' not in group_names else [])" }}

# The part of the ClusterConfiguration that the inventory gives.
kubeadm_declared: >-
  {{ expr "{'clusterName': cluster_name, 'controlPlaneEndpoint': control_plane_endpoint,
            'networking': {'podSubnet': pod_subnet, 'serviceSubnet': service_subnet, 'dnsDomain': dns_domain}
                          | dict2items | selectattr('value') | items2dict}
           | dict2items | selectattr('value') | items2dict | combine(kubeadm_cluster_configuration, recursive=true)" }}

# Looked for beside the inventory, then beside the playbook. Empty if it is in neither place.
pod_network_manifest_path: >-
  {{ expr "[inventory_dir | default('.', true), playbook_dir] | product([pod_network_manifest | expanduser])
           | map('path_join') | select('file') | map('realpath') | first | default('')" }}

# Kubernetes leaves these out when they are false or 0. For its other settings, absent may mean a default of true.
settings_omitted_when_zero:
  [disabled, enableContentionProfiling, evictionMaxPodGracePeriod, kernelMemcgNotification, podsPerCore,
   protectKernelDefaults, readOnlyPort, runOnce, serverTLSBootstrap]
