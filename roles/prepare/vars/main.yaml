prepare_kubeadm_artifacts: >-
  {{ expr "([artifact_containerd] if containerd_needs_install else [])
         + ([artifact_runc] if runc_needs_install else [])
         + ([] if node_is_member else [artifact_kubeadm, artifact_kubelet, artifact_kubectl, artifact_cni_plugins])" }}
