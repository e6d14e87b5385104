containerd_release: '{{ regex_replace (default containerd_version containerd_default_version true) "^v" "" }}'
runc_release: '{{ regex_replace (default runc_version runc_default_version true) "^v" "" }}'
cni_plugins_release: '{{ regex_replace cni_plugins_version "^v" "" }}'

artifact_kubernetes_url: "{{ kubernetes_download_url }}/release/v{{ kubernetes_release }}/bin/linux/{{ artifact_arch }}"
artifact_containerd_url: "{{ github_url }}/containerd/containerd/releases/download/v{{ containerd_release }}/containerd-{{ containerd_release }}-linux-{{ artifact_arch }}.tar.gz"
artifact_runc_url: "{{ github_url }}/opencontainers/runc/releases/download/v{{ runc_release }}"
artifact_cni_plugins_url: "{{ github_url }}/containernetworking/plugins/releases/download/v{{ cni_plugins_release }}/cni-plugins-linux-{{ artifact_arch }}-v{{ cni_plugins_release }}.tgz"

artifact_kubeadm: &kubernetes
  name: kubernetes
  version: "{{ kubernetes_release }}"
  arch: "{{ artifact_arch }}"
  url: "{{ artifact_kubernetes_url }}/kubeadm"
  checksum_url: "{{ artifact_kubernetes_url }}/kubeadm.sha256"
artifact_kubelet:
  <<: *kubernetes
  url: "{{ artifact_kubernetes_url }}/kubelet"
  checksum_url: "{{ artifact_kubernetes_url }}/kubelet.sha256"
artifact_kubectl:
  <<: *kubernetes
  url: "{{ artifact_kubernetes_url }}/kubectl"
  checksum_url: "{{ artifact_kubernetes_url }}/kubectl.sha256"
artifact_containerd:
  name: containerd
  version: "{{ containerd_release }}"
  arch: "{{ artifact_arch }}"
  url: "{{ artifact_containerd_url }}"
  checksum_url: "{{ artifact_containerd_url }}.sha256sum"
artifact_runc:
  name: runc
  version: "{{ runc_release }}"
  arch: "{{ artifact_arch }}"
  url: "{{ artifact_runc_url }}/runc.{{ artifact_arch }}"
  checksum_url: "{{ artifact_runc_url }}/runc.sha256sum"
artifact_cni_plugins:
  name: cni-plugins
  version: "{{ cni_plugins_release }}"
  arch: "{{ artifact_arch }}"
  url: "{{ artifact_cni_plugins_url }}"
  checksum_url: "{{ artifact_cni_plugins_url }}.sha256"

# k3s and k8e add a revision of their own to the version, as in 1.34.3+k3s1.
k3s_release: >-
  {{ expr "kubernetes_release if '+' in kubernetes_release else kubernetes_release ~ '+' ~ kubernetes_distribution ~ '1'" }}
artifact_k3s_url: '{{ github_url }}/{{ ternary (eq kubernetes_distribution "k3s") "k3s-io/k3s" "xiaods/k8e" }}/releases/download/v{{ replace k3s_release "+" "%2B" }}'
artifact_k3s:
  name: "{{ kubernetes_distribution }}"
  version: "{{ k3s_release }}"
  arch: "{{ artifact_arch }}"
  url: '{{ artifact_k3s_url }}/{{ kubernetes_distribution }}{{#if (ne artifact_arch "amd64")}}-{{ artifact_arch }}{{/if}}'
  checksum_url: '{{ artifact_k3s_url }}/{{#if (eq kubernetes_distribution "k3s")}}sha256sum-{{ artifact_arch }}.txt{{else}}SHA256SUMS{{/if}}'
