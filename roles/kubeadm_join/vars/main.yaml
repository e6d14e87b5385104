kubeadm_api_version: >-
  {{ expr "'v1beta4' if kubernetes_release is version('1.31', '>=') else 'v1beta3'" }}
kubeadm_cri_socket: unix:///run/containerd/containerd.sock
kubeadm_kubelet_args: '{{ combine (dict node-ip=node_ip) kubelet_extra_args }}'
# It holds the token, so it stays in memory.
kubeadm_join_config: /run/tsplay/kubeadm-join.yaml
kubeadm_token_description: "tsplay: join {{ node_name }}"
