# Makes a cluster of blank hosts. Run again with more hosts, it adds them and leaves the members running.
- name: Set up an etcd of its own, if the cluster is to have one
  import_playbook: etcd.yaml
  when: etcd_external | default(groups.etcd | default([]) | difference(groups.kube_control_plane | default([])) | length > 0) | bool

- name: Create the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  become: true
  gather_facts: false
  lock: cluster
  vars:
    cluster_must_exist: false
  roles:
    # Cluster status, preflight, configure-OS on new nodes only, containerd on every node.
    - role: prepare
    # Binaries, the first control-plane host, the other hosts, the pod network.
    - role: membership
    - role: kubeconfig
    - role: node_ready
