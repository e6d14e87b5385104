# Joins every host of the inventory that is not yet in the cluster, and brings the members'
# containerd, labels and taints in line with the inventory. Safe to run again at any time.
- name: Add nodes to the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  roles:
    # Observes, checks and plans. It changes nothing.
    - role: cluster
    - role: artifacts
      vars: { artifacts: "{{ node_plan.artifacts }}" }
    - role: configure_os
      when: node_plan.os.due
      skip_reason: "{{ node_plan.os.skip_reason }}"
    # On every node, whatever version is installed.
    - role: containerd
      when: node_plan.containerd is not none
      skip_reason: "{{ cluster_distribution.name }} brings its own"
    - role: kubernetes
    # Control-plane hosts one at a time, then the workers together.
    - role: join
    - role: pod_network
    - role: node_ready
