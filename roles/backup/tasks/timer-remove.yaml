# The archives stay.
- name: Stop the timer
  shell: >-
    systemctl disable --quiet tsplay-backup.timer;
    systemctl stop tsplay-backup.timer tsplay-backup.service;
    systemctl reset-failed tsplay-backup.service; :

# The timer goes last, since it tells the plan that something is left.
- name: Delete the program and the units for backups
  file: { path: "{{ get backup_timer.files item }}", state: absent }
  loop: [program, service, timer]

- name: Have systemd forget the units
  systemd: { daemon_reload: true }
