- name: Take away the timer for backups
  script: remove-timer.sh
  register: backup_timer_removed
  changed_when: backup_timer_removed.stdout | trim != ''
