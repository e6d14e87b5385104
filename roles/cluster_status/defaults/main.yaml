# kubeadm, k3s or k8e.
kubernetes_distribution: kubeadm

# Such as "1.34.3". Empty means Kubespray's kube_version, or else the version of the running cluster.
kubernetes_version: '{{ default kube_version "" }}'

# Where the control plane's images and the sandbox image come from.
kubernetes_image_repository: '{{ default cluster_image_repository "registry.k8s.io" true }}'

# Seconds that one request to the API server may take.
kubernetes_api_timeout: 30

# Playbooks that create a cluster set this to false.
cluster_must_exist: true
