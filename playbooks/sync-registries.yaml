# Rolls the inventory's registries (CAs, client certificates, mirrors, credentials) over a live cluster,
# a few members at a time. A member that does not come back healthy is rolled back, and the rollout stops.
- name: Sync the registries of the cluster's members
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  vars:
    prepare_members_only: true
  roles:
    # Observes, checks and plans. It changes nothing.
    - role: cluster
    - role: artifacts
      vars: { artifacts: "{{ node_plan.artifacts }}" }
    # On every node, whatever version is installed.
    - role: containerd
      when: node_plan.containerd is not none
      skip_reason: "{{ cluster_distribution.name }} brings its own"
    # The registries of k3s and k8e.
    - role: kubernetes
