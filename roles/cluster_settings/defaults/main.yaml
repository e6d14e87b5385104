# These shape a cluster when it is created. Empty means Kubespray's variable, or else the distribution's default.
# A value that differs from a running cluster's gets a warning.
cluster_name: ""
pod_subnet: '{{ default kube_pods_subnet "" }}'
service_subnet: '{{ default kube_service_addresses "" }}'
dns_domain: ""

# "host:port" of a load balancer or a DNS name for the API servers. kubeadm needs it for a second control-plane host.
control_plane_endpoint: ""

# Whether the hosts of the group "etcd" run an etcd of their own. Otherwise kubeadm runs it on the control plane.
etcd_external: >-
  {{ expr "groups.etcd | default([]) | difference(groups.kube_control_plane | default([])) | length > 0" }}

# Merged over the ClusterConfiguration and the KubeletConfiguration that "kubeadm init" gets.
kubeadm_cluster_configuration: {}
kubeadm_kubelet_configuration: {}

# Patches for init, join and upgrade, as [{target: kube-apiserver, type: strategic, patch: {...}}].
kubeadm_patches: []

# Seconds that each stage of "kubeadm init" and "kubeadm join" may wait.
kubeadm_timeout: 300

# Names of kubeadm's own preflight checks to treat as warnings.
kubeadm_ignore_preflight_errors: []

# More flags for a new node's kubelet, as name: value.
kubelet_extra_args: {}

# "builtin" needs no image and no internet: tsplay's own with kubeadm, and what k3s and k8e bring along.
# "none" leaves the network to you. So does a manifest, which is a file that create-cluster applies.
pod_network_manifest: ""
pod_network: '{{ ternary pod_network_manifest "none" "builtin" }}'
