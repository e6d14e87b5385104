- name: Stop if the change is not safe
  vars:
    problems: >-
      {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | map('trim') | select | join('\n')" }}
  assert: { that: not problems, fail_msg: "{{ problems }}", quiet: true }

- name: Check that the CA stays the same
  when: etcd_tls | bool
  skip_reason: etcd_tls is false
  import_role: { name: etcd_certs, tasks_from: check.yaml }
