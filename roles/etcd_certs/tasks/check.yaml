- name: Read the CA
  import_tasks: read.yaml

# A member reads its CA only when it starts, so a certificate from another CA would cut it off from its peers.
- name: Stop if the members trust another CA
  run_once: true
  vars:
    declared: >-
      {{ expr "etcd_ca_cert.split() | join | hash('sha256') if etcd_ca_is_given or etcd_ca_keeper else ''" }}
    distrusting: >-
      {{ expr "etcd_data_hosts | rejectattr('trusts', 'in', ['', declared]) | map(attribute='host') | list" }}
  assert:
    that: not distrusting
    fail_msg: >-
      The CA that {{ join distrusting ", " }} trust is not {{ default etcd_ca_cert_file "one that tsplay keeps" true }}.
      Set etcd_ca_cert_file and etcd_ca_key_file as they were when the cluster was made. To change the CA, take a snapshot
      and restore it with the new one.
    quiet: true
