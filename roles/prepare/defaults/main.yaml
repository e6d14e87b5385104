# Set by playbooks that never add a node: hosts outside the cluster are then left alone.
prepare_members_only: false

# Set by upgrade-cluster: members are checked for version skew, and get binaries too.
prepare_upgrade: false

# Files that the calling playbook needs on this host besides the usual ones, as the artifacts role takes them.
prepare_extra_artifacts: []
