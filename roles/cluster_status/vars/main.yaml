cluster_distributions:
  kubeadm:
    kubectl: kubectl
    admin_kubeconfig: /etc/kubernetes/admin.conf
    control_plane_state: /etc/kubernetes/manifests/kube-apiserver.yaml
    ca: /etc/kubernetes/pki/ca.crt
    kubelet_kubeconfig: /etc/kubernetes/kubelet.conf
    kubelet_cert: /var/lib/kubelet/pki/kubelet-client-current.pem
  k3s:
    kubectl: k3s kubectl
    admin_kubeconfig: /etc/rancher/k3s/k3s.yaml
    control_plane_state: /var/lib/rancher/k3s/server/db
    ca: /var/lib/rancher/k3s/agent/server-ca.crt
    kubelet_kubeconfig: /var/lib/rancher/k3s/agent/kubelet.kubeconfig
    kubelet_cert: /var/lib/rancher/k3s/agent/client-kubelet.crt
  k8e:
    kubectl: k8e kubectl
    admin_kubeconfig: /etc/k8e/k8e.yaml
    control_plane_state: /var/lib/k8e/server/db
    ca: /var/lib/k8e/agent/server-ca.crt
    kubelet_kubeconfig: /var/lib/k8e/agent/kubelet.kubeconfig
    kubelet_cert: /var/lib/k8e/agent/client-kubelet.crt
cluster_paths: "{{ get cluster_distributions kubernetes_distribution }}"
cluster_other_distributions: >-
  {{ expr "cluster_distributions | dict2items | rejectattr('key', 'eq', kubernetes_distribution)
           | map(attribute='value') | list" }}

# Present from just before a host starts to join or to create a cluster until it has finished.
node_join_marker: /var/lib/tsplay/joining

# sudo leaves /usr/local out of PATH on the RHEL family.
node_path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# The version that new nodes get, without a "v".
kubernetes_release: >-
  {{ expr "(kubernetes_version or cluster_version) | string | regex_replace('^v', '')" }}

cluster_control_plane_hosts: "{{ default groups.kube_control_plane (list) }}"
node_is_control_plane: '{{ expr "inventory_hostname in cluster_control_plane_hosts" }}'
node_architectures: { x86_64: amd64, aarch64: arm64, arm64: arm64 }
