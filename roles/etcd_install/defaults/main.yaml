etcd_download_url: "{{ github_url }}/etcd-io/etcd/releases/download"
