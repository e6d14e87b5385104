# Creates an etcd cluster on the group "etcd", and on every later run makes each member run the
# declared version and environment. Takes variables, or -e etcd_manifest=FILE. See docs/etcd.md.
- name: Create or reconcile the etcd cluster
  hosts: etcd
  templating: handlebars
  output: brief
  become: true
  lock: etcd
  shardable: false
  gather_subset: ["!all", network]
  tasks:
    # A host that could not be reached dropped out while facts were gathered.
    # From here on, one failure stops every host.
    - any_errors_fatal: true
      block:
        - import_role: { name: etcd, tasks_from: survey }
        - import_role: { name: etcd, tasks_from: declare }
        - import_role: { name: etcd, tasks_from: preflight }
        - import_role: { name: etcd, tasks_from: install }
        - import_role: { name: etcd, tasks_from: certificates }
        # Starts the members that are down, and so all of a new cluster.
        - import_role: { name: etcd, tasks_from: start }
        - import_role: { name: etcd, tasks_from: membership }
        - import_role: { name: etcd, tasks_from: rollout }
