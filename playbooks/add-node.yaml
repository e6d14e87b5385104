# Joins every host of the inventory that is not yet in the cluster, and brings the members'
# containerd, labels and taints in line with the inventory. Safe to run again at any time.
- name: Add nodes to the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  become: true
  gather_facts: false
  lock: cluster
  roles:
    # Cluster status, preflight, configure-OS on new nodes only, containerd on every node.
    - role: prepare
    # Binaries, then the join: control-plane hosts one at a time, workers together.
    - role: membership
    - role: node_ready
