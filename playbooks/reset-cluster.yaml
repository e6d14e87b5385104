# Destroys the cluster, after a confirmation. Backups, volumes, images, programs and the settings of the OS stay.
- name: Reset the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  shardable: false
  any_errors_fatal: true
  tasks:
    - import_role: { name: node_remove, tasks_from: cluster }
