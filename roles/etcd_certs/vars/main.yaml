etcd_ca_keeper: >-
  {{ expr "(etcd_data_hosts or etcd_hosts) | selectattr('keeps_ca') | map(attribute='host') | first | default('')" }}
etcd_ca_is_given: '{{ ne (concat etcd_ca_cert_file etcd_ca_key_file) "" }}'
# As with a registry's files, a relative path starts at the inventory.
etcd_ca_paths:
  - "{{ path_join (list inventory_dir (expanduser etcd_ca_cert_file)) }}"
  - "{{ path_join (list inventory_dir (expanduser etcd_ca_key_file)) }}"
etcd_ca_exists: >-
  {{ expr "etcd_ca_is_given or etcd_ca_keeper != '' or not ansible_check_mode" }}
etcd_own_ca: >-
  {{ expr "(etcd_kept_ca if etcd_ca_keeper else etcd_new_ca).results" }}

# Only the certificates are taken from the file, which may hold the key too.
etcd_ca_cert: >-
  {{ expr "(lookup('file', etcd_ca_paths[0]) if etcd_ca_is_given else etcd_own_ca[0].content | b64decode)
           | regex_findall('-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----') | map('replace', '\r', '') | join('\n') ~ '\n'" }}
etcd_ca_key: >-
  {{ expr "lookup('file', etcd_ca_paths[1]) if etcd_ca_is_given else etcd_own_ca[1].content | b64decode" }}
