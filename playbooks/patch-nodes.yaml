# Updates the OS's packages on every member: drain, update, reboot if needed, wait, uncordon.
# The control plane goes one host at a time, then the workers patch_batch at a time.
- name: Patch the nodes
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  # A host that does not answer may be one that the last update broke.
  any_errors_fatal: true
  vars:
    prepare_members_only: true
  tasks:
    - import_role: { name: cluster, tasks_from: observe }
    - import_role: { name: cluster, tasks_from: settings }
    - name: Say that the host is left out
      debug: { msg: "{{ node_name }} is not a member of the cluster, so it is left alone." }
      when: not node_is_member
      skip_reason: "{{ node_name }} is a member"
    - import_role: { name: node_patch }
      when: node_is_member
      skip_reason: "{{ node_name }} is not a member"
