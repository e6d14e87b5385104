remove_names: >-
  {{ expr "(remove_nodes | string).split(',') | map('trim') | select | unique | list
           if remove_nodes is string or remove_nodes is number else remove_nodes | default([], true) | map('string') | unique | list" }}

remove_staying: '{{ rejectattr cluster_nodes "name" "in" (map remove_targets attribute="name") }}'
# With no control-plane host left, the run is refused whatever etcd would say.
remove_from_etcd: >-
  {{ expr "remove_targets | selectattr('control_plane') | list | length > 0
           and remove_staying | selectattr('control_plane') | list | length > 0
           and 'external' not in cluster_configuration.get('etcd', {})" }}

# kubectl serves as the HTTP client for etcd's JSON gateway, since a control-plane host has no etcdctl.
remove_etcd_client: >-
  {{ expr "[cluster_kubectl[0], '--kubeconfig=/dev/null', '--cache-dir=/dev/null', '--request-timeout=' ~ kubernetes_api_timeout ~ 's',
            '--certificate-authority=' ~ remove_etcd_pki ~ '/ca.crt',
            '--client-certificate=' ~ remove_etcd_pki ~ '/healthcheck-client.crt',
            '--client-key=' ~ remove_etcd_pki ~ '/healthcheck-client.key']" }}
remove_etcd_pki: '{{ default cluster_configuration.certificatesDir "/etc/kubernetes/pki" }}/etcd'
remove_etcd_annotation: '{{ ternary (eq kubernetes_distribution "k3s") "etcd.k3s.cattle.io" "etcd.k8e.sh" }}'
