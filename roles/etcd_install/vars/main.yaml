etcd_arch: >-
  {{ expr "{'x86_64': 'amd64', 'aarch64': 'arm64'}.get(ansible_facts.architecture, ansible_facts.architecture)" }}
etcd_archive: etcd-v{{ etcd_declared.version }}-linux-{{ etcd_arch }}.tar.gz
etcd_artifact:
  name: etcd
  version: "{{ etcd_declared.version }}"
  arch: "{{ etcd_arch }}"
  url: "{{ etcd_download_url }}/v{{ etcd_declared.version }}/{{ etcd_archive }}"
  checksum_url: "{{ etcd_download_url }}/v{{ etcd_declared.version }}/SHA256SUMS"
# Each version has its own folder, so installing one touches no member and the old one is there to go back to.
etcd_release_dir: /opt/etcd/{{ etcd_declared.version }}
