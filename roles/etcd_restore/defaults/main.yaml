etcd_snapshot_file: ""
# Set this if etcd_snapshot_file is on a member, as the snapshot before a rollout is.
etcd_snapshot_host: ""
# Added to the revision, so that watchers such as kube-apiserver see that their caches are stale.
etcd_restore_revision_bump: 1000000000
