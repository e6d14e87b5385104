# Seconds that a node's pods get to leave. A PodDisruptionBudget that holds out for longer stops the run.
drain_timeout: 300

# Whether pods that no controller would start again are deleted. If not, such a pod stops the run.
drain_force: false
