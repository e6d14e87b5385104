- name: Compare the timer for backups
  backup_timer:
  register: backup_timer

- name: Set up the timer for backups
  include_tasks: timer-install.yaml
  when: backup_timer.work == 'install'
  skip_reason: there is none to set up

- name: Take out the timer for backups
  include_tasks: timer-remove.yaml
  when: backup_timer.work == 'remove'
  skip_reason: there is none to take out
