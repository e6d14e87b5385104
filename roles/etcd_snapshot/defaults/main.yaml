etcd_snapshot_dir: /var/backups/etcd
# How many of tsplay's snapshots each member keeps there.
etcd_snapshots_kept: 5
# Where etcd-snapshot.yaml puts its copy on the controller. Empty names it after the time, in the working folder.
etcd_snapshot_file: ""
