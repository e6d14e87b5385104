- name: Install the new kubelet
  import_role: { name: kubernetes_binaries }
  vars:
    kubernetes_binaries_install: true

- name: Restart the kubelet
  systemd: { name: kubelet, state: restarted, daemon_reload: true }
