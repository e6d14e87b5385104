k3s_binary: /usr/local/bin/{{ kubernetes_distribution }}
k3s_config_dir: "{{ dirname cluster_paths.admin_kubeconfig }}"
k3s_data_dir: "{{ dirname (dirname cluster_paths.control_plane_state) }}"
k3s_token_file: "{{ k3s_config_dir }}/tsplay-token"
k3s_unit_name: "{{ kubernetes_distribution }}{{#unless node_is_control_plane}}-agent{{/unless}}"
k3s_endpoint: >-
  {{ expr "(control_plane_endpoint or cluster_endpoint) | regex_replace('^(.*[]]|[^:]+)$', '\\1:6443')" }}

k3s_environment:
  PATH: "{{ node_path }}"
  PROGRAM: "{{ kubernetes_distribution }}"
  CONFIG_DIR: "{{ k3s_config_dir }}"
  ROLLBACK: /var/lib/tsplay/k3s-rollback
  TIMEOUT: "{{ k3s_timeout }}"

# What is settled when a node joins.
k3s_node_config: >-
  {{ expr "{'node-name': node_name, 'node-ip': node_ip, 'node-taint': node_initial_taints}
           | combine({'server': 'https://' ~ k3s_endpoint, 'token-file': k3s_token_file} if cluster_exists else {'cluster-init': true},
                     k3s_cluster_config if node_is_control_plane else {})
           | dict2items | selectattr('value') | items2dict" }}
k3s_cluster_config: >-
  {{ expr "{'cluster-cidr': pod_subnet, 'service-cidr': service_subnet, 'cluster-domain': dns_domain,
            'tls-san': [('https://' ~ control_plane_endpoint) | urlsplit('hostname')] if control_plane_endpoint else []}
           | combine({} if pod_network == 'builtin' else k3s_without_network[kubernetes_distribution])" }}
k3s_without_network:
  k3s: { flannel-backend: none, disable-network-policy: true }
  k8e: { disable-cilium: true }

# What every run brings in line, on members too. A "+" adds to a list of config.yaml.
k3s_settings: >-
  {{ expr "{'pause-image': containerd_sandbox_image, 'snapshotter': containerd_snapshotter,
            'kubelet-arg+': kubelet_extra_args.items() | map('join', '=') | list}
           | dict2items | selectattr('value') | items2dict
           | combine(k3s_server_config if node_is_control_plane else k3s_agent_config)" }}
