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
