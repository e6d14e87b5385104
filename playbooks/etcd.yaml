# Creates an etcd cluster on the group "etcd", and on every later run makes each member run the
# declared version and environment. Takes variables, or -e etcd_manifest=FILE. See docs/etcd.md.
- name: Create or reconcile the etcd cluster
  hosts: etcd
  templating: handlebars
  become: true
  lock: etcd
  shardable: false
  gather_subset: ["!all", network]
  tasks:
    # A host that could not be reached dropped out while facts were gathered.
    # From here on, one failure stops every host.
    - any_errors_fatal: true
      block:
        - import_role: { name: etcd_status }
        - import_role: { name: etcd_spec }
        - import_role: { name: etcd_preflight }
        - import_role: { name: etcd_install }
        - import_role: { name: etcd_certs }
        # Starts the members that are down, and so all of a new cluster.
        - import_role: { name: etcd_member }
        - import_role: { name: etcd_membership }
        - import_role: { name: etcd_rollout }
