# Replaces every member's data with a snapshot: -e etcd_snapshot_file=FILE. The cluster is down meanwhile.
# It takes the same variables or manifest as etcd.yaml, and works on blank hosts too.
- name: Restore etcd from a snapshot
  hosts: etcd
  templating: handlebars
  output: brief
  become: true
  lock: etcd
  shardable: false
  gather_subset: ["!all", network]
  any_errors_fatal: true
  tasks:
    - import_role: { name: etcd, tasks_from: survey }
    - import_role: { name: etcd, tasks_from: declare }
    - import_role: { name: etcd, tasks_from: restore-preflight }
    - import_role: { name: etcd, tasks_from: install }
    # A damaged snapshot fails here, while the old cluster still runs.
    - import_role: { name: etcd, tasks_from: restore-unpack }
    - import_role: { name: etcd, tasks_from: restore-swap }
