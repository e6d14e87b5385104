- name: Reset {{ removal.name }}
  script: reset-kubeadm.sh
  environment:
    PATH: "{{ node_paths.programs }}"
    CERT_DIR: "{{ removal.cert_dir }}"
    CA: "{{ cluster_distribution.ca }}"
    RELAY: "{{ node_paths.api_relay }}"
    ETCD_DIR: "{{ removal.etcd_dir }}"
