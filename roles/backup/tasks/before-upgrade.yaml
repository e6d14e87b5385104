- name: Back up the cluster before its upgrade
  run_once: true
  any_errors_fatal: true
  block:
    - name: See whether a backup is due
      backup_before_upgrade:
      register: upgrade_backup

    - name: Take the backup
      include_tasks: upgrade-archive.yaml
      when: upgrade_backup.host != ''
      skip_reason: "{{ upgrade_backup.skip_reason }}"
