# Sets etcd_process: {running, version, flags, env}, where env leaves out what systemd adds and bootstrap.env.
# Sets etcd_drift: how that differs from what is declared, in words. Values stay out, as one may be a secret.
- name: Read the version and environment of the process
  script: process.sh
  check_mode: false
  changed_when: false
  no_log: true
  register: etcd_process_report

- name: Note what the process runs
  no_log: true
  vars:
    report: "{{ from_json etcd_process_report.stdout }}"
    ours: >-
      {{ expr "etcd_declared.env | list" }}
    entries: >-
      {{ expr "(report.environ | b64decode).split('\x00') | select | reject('match', etcd_systemd_env ~ '=|ETCD_INITIAL_CLUSTER(_STATE|_TOKEN)?=') | list" }}
    inherited: >-
      {{ expr "(report.inherited | b64decode).splitlines() | select('in', entries) | map('split', '=') | map('first') | list" }}
  set_fact:
    etcd_process:
      running: '{{ ne report.version "" }}'
      version: "{{ report.version }}"
      flags: "{{ report.flags }}"
      env: >-
        {{ expr "dict(entries | map('split', '=', 1) | rejectattr(0, 'in', (inherited + etcd_env_ignored) | difference(ours)) | list)" }}

- name: Compare it with what is declared
  set_fact:
    etcd_drift: >-
      {{ expr "lookup('template', 'drift.txt.hbs').splitlines() | map('trim') | select | list" }}
