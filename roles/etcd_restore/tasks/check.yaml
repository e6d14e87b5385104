- name: Check that the restore can go ahead
  run_once: true
  vars:
    problems: >-
      {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | map('trim') | select | join('\n')" }}
  assert: { that: not problems, fail_msg: "{{ problems }}", quiet: true }

- name: Read the CA
  when: etcd_tls | bool
  skip_reason: etcd_tls is false
  import_role: { name: etcd_certs, tasks_from: read.yaml }

- name: Check that the CA is not replaced by accident
  when: etcd_tls | bool and not etcd_ca_is_given and not etcd_ca_keeper
  skip_reason: the CA is known
  import_role: { name: etcd_certs, tasks_from: check.yaml }
