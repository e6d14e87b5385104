# How long a join token is valid, should a run be cut off before it deletes the token.
kubeadm_token_ttl: 15m
