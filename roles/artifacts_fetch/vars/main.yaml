fetch_distribution: '{{ default kubernetes_distribution "kubeadm" }}'
fetch_versions: >-
  {{ expr "[kubernetes_version | default('')] | flatten | join(',') | split(',') | map('trim') | select | map('regex_replace', '^v', '') | list" }}
fetch_architectures: >-
  {{ expr "[architectures] | flatten | join(',') | split(',') | map('trim') | select | list" }}

fetch_etcd_release: '{{ regex_replace (default etcd_version "") "^v" "" }}'
fetch_etcd_url: '{{ default etcd_download_url (concat github_url "/etcd-io/etcd/releases/download") }}/v{{ fetch_etcd_release }}'
fetch_etcd:
  name: etcd
  version: "{{ fetch_etcd_release }}"
  arch: "{{ artifact_arch }}"
  url: "{{ fetch_etcd_url }}/etcd-v{{ fetch_etcd_release }}-linux-{{ artifact_arch }}.tar.gz"
  checksum_url: "{{ fetch_etcd_url }}/SHA256SUMS"
