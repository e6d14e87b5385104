prepare_kubeadm_artifacts: >-
  {{ expr "([artifact_containerd] if containerd_needs_install else [])
         + ([artifact_runc] if runc_needs_install else [])
         + ([artifact_kubeadm, artifact_kubelet, artifact_kubectl, artifact_cni_plugins] if prepare_kubernetes else [])" }}
prepare_k3s_artifacts: '{{ expr "[artifact_k3s] if prepare_kubernetes else []" }}'
prepare_kubernetes: '{{ expr "not node_is_member or prepare_upgrade | bool and node_needs_upgrade" }}'
