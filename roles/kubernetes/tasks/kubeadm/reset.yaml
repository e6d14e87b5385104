- name: Reset {{ removal.name }}
  script: reset-kubeadm.sh
  environment:
    PATH: "{{ node_paths.programs }}"
    CERT_DIR: "{{ removal.cert_dir }}"
    CA: "{{ cluster_distribution.ca }}"
    ETCD_DIR: "{{ removal.etcd_dir }}"

- import_role: { name: endpoint, tasks_from: remove }
