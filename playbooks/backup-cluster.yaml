# Saves etcd's data, the CAs and the keys as one archive, and brings it to the controller: -e backup_file=FILE.
- name: Back up the cluster
  hosts: kube_control_plane
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  shardable: false
  tasks:
    - import_role: { name: cluster, tasks_from: cluster }
    - import_role: { name: backup }
