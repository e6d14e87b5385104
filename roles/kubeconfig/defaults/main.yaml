# Where the admin's kubeconfig goes on the controller. The default differs from cluster to cluster.
kubeconfig_file: '~/.kube/tsplay-{{ default cluster_name "cluster" true }}-{{ expr "cluster_ca_hash[7:15]" }}.conf'
