etcd_ca_keeper: >-
  {{ expr "(etcd_data_hosts or etcd_hosts) | selectattr('keeps_ca') | map(attribute='host') | first | default('')" }}
etcd_ca_is_given: '{{ ne (concat etcd_ca_cert_file etcd_ca_key_file) "" }}'
etcd_ca_exists: >-
  {{ expr "etcd_ca_is_given or etcd_ca_keeper != '' or not ansible_check_mode" }}
etcd_own_ca: >-
  {{ expr "(etcd_kept_ca if etcd_ca_keeper else etcd_new_ca).results" }}

# Only the certificates are taken from the file, which may hold the key too.
etcd_ca_cert: >-
  {{ expr "(lookup('file', etcd_ca_cert_file | expanduser) if etcd_ca_is_given else etcd_own_ca[0].content | b64decode)
           | regex_findall('-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----') | map('replace', '\r', '') | join('\n') ~ '\n'" }}
etcd_ca_key: >-
  {{ expr "lookup('file', etcd_ca_key_file | expanduser) if etcd_ca_is_given else etcd_own_ca[1].content | b64decode" }}
