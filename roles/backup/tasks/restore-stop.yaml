- name: Create the directory for the marker
  file: { path: "{{ dirname restore.paths.marker }}", state: directory }

- name: Note that a restore has begun
  copy: { dest: "{{ restore.paths.marker }}", content: "version: 1\n", mode: "0644" }

- name: Stop the control plane, and set its data aside
  script: stop.sh
  environment: "{{ restore_self.environment }}"
  when: restore_self.holds_something
  skip_reason: the host is blank

- name: Reset a host whose control plane does not fit the backup
  import_tasks: restore-reset.yaml
  when: restore_self.holds_something and restore_self.part != 'restores'
  skip_reason: it keeps what it has
