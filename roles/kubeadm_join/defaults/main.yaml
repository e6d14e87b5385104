# How long a join token is valid, should a run be cut off before it deletes the token.
kubeadm_token_ttl: 15m

# Seconds that each stage of "kubeadm join" may wait.
kubeadm_timeout: 300

# Names of kubeadm's own preflight checks to treat as warnings.
kubeadm_ignore_preflight_errors: []

# More flags for a new node's kubelet, as name: value.
kubelet_extra_args: {}
