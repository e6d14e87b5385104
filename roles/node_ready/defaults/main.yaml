# A label or taint that tsplay set is removed when it leaves these. Other people's stay.
node_labels: {}
node_taints: []

# Seconds that a node gets to become Ready.
node_ready_timeout: 300
