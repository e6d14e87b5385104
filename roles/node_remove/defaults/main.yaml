# The nodes to remove, by node name or by inventory name: a list, or names joined by commas. Kubespray's "node" works too.
remove_nodes: '{{ default node "" }}'

# Removes a node that is still Ready without resetting its host. Use it for a machine that is gone for good.
remove_skip_reset: false
