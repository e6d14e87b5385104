# Saves a snapshot on one member and brings it to the controller: -e etcd_snapshot_file=FILE.
- name: Take a snapshot of etcd
  hosts: etcd
  templating: handlebars
  output: brief
  become: true
  lock: etcd
  shardable: false
  gather_subset: ["!all"]
  tasks:
    - any_errors_fatal: true
      block:
        - import_role: { name: etcd, tasks_from: survey }
        - import_role: { name: etcd, tasks_from: download }
