# Brings every member to kubernetes_version: the control plane one host at a time, then the workers.
# The first failure stops the rollout, and the next run goes on from there.
- name: Upgrade the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  vars:
    prepare_members_only: true
    prepare_upgrade: true
  tasks:
    # Observes, checks and plans. It changes nothing.
    - import_role: { name: cluster }
    - import_role: { name: artifacts }
      vars: { artifacts: "{{ node_plan.artifacts }}" }
    # Stops here if a node would lose a setting, or no backup can be taken.
    - import_role: { name: node_upgrade, tasks_from: check }
    # On every node, whatever version is installed.
    - import_role: { name: containerd }
      when: node_plan.containerd is not none
      skip_reason: "{{ cluster_distribution.name }} brings its own"
    - import_role: { name: kubernetes }
    - import_role: { name: node_upgrade }
