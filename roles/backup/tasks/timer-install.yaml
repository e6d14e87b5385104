- name: Install the program for backups
  copy: { src: backup.sh, dest: "{{ backup_timer.files.program }}", mode: "0755" }

- name: Write the units for backups
  template: { src: "backup.{{ item }}.hbs", dest: "{{ get backup_timer.files item }}", mode: "0644" }
  loop: [service, timer]

- name: Start the timer
  systemd: { name: tsplay-backup.timer, state: restarted, enabled: true, daemon_reload: true }
  when: not ansible_check_mode
  skip_reason: this is a check

- name: Prove that the timer's backup works
  block:
    - name: Take a backup now
      command: systemctl start tsplay-backup.service
  rescue:
    - name: Read why the backup failed
      backup_timer:
      register: backup_timer

    - name: Say why the backup failed
      fail: { msg: "The timer is set, but its backup {{ default backup_timer.failure backup_cause true }}" }
