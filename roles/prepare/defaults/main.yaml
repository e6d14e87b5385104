# Set by playbooks that never add a node: hosts outside the cluster are then left alone.
prepare_members_only: false

# Files that the calling playbook needs on this host besides the usual ones, as the artifacts role takes them.
prepare_extra_artifacts: []
