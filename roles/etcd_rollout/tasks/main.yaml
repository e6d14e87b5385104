- name: Decide whether the member must restart
  set_fact:
    etcd_outdated: "{{ and etcd_self.has_data (not etcd_starting) (gt (length etcd_drift) 0) }}"
    etcd_was_leader: "{{ default etcd_entry.leader false }}"

- name: Roll out the change
  when: etcd_outdated_hosts | length > 0
  skip_reason: every member runs what is declared
  include_tasks: roll.yaml

# An edit that was never loaded is undone here, without a restart.
- name: Keep the files in line with the process
  when: etcd_self.has_data and not etcd_outdated and not etcd_starting
  skip_reason: the files were written when the member started
  block:
    - name: Write the member's files
      import_role: { name: etcd_member, tasks_from: configure.yaml }
      vars: { etcd_wanted: "{{ etcd_declared }}" }

    - name: Start etcd at boot
      systemd: { name: etcd, enabled: true }

- name: Look for variables that etcd does not know
  script: unknown-variables.sh
  check_mode: false
  changed_when: false
  register: etcd_unknown

- name: Point out variables that etcd does not know
  when: item in etcd_declared.env
  warn: { msg: "etcd {{ etcd_process.version }} ignores {{ item }}: it does not know the name, or the value is empty." }
  loop: "{{ etcd_unknown.stdout_lines }}"

- name: Check that the member serves
  when: not ansible_check_mode and etcd_self.has_data and not etcd_outdated and not etcd_starting and not etcd_entry.learner | default(true)
  skip_reason: it was checked when it started
  assert:
    that: etcd_entry.serving
    fail_msg: '{{ etcd_identity.name }} runs what is declared, but is not serving. See "journalctl -u etcd" there.'
    quiet: true
