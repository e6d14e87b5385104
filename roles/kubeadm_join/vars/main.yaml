# It holds the token, so it stays in memory.
kubeadm_join_config: /run/tsplay/kubeadm-join.yaml
kubeadm_token_description: "tsplay: join {{ node_name }}"

# What every control-plane host has the same. A host that got its own certificate for etcd keeps that.
kubeadm_shared_files: >-
  {{ expr "[cluster_configuration.get('certificatesDir', '/etc/kubernetes/pki')]
           | product(['ca.crt', 'ca.key', 'sa.key', 'sa.pub', 'front-proxy-ca.crt', 'front-proxy-ca.key']
                     + ([] if 'external' in cluster_configuration.etcd else ['etcd/ca.crt', 'etcd/ca.key']))
           | map('path_join') | list + ([] if membership_external_etcd else kubeadm_external_etcd_files)" }}
kubeadm_external_etcd_files: >-
  {{ expr "cluster_configuration.etcd.get('external', {}) | dict2items | selectattr('key', 'search', 'File$')
           | map(attribute='value') | select | list" }}
