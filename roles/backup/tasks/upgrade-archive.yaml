- name: Save an archive, or stop
  run_once: true
  block:
    - name: Save an archive before the upgrade
      script: backup.sh
      environment: "{{ upgrade_backup.environment }}"
      delegate_to: "{{ upgrade_backup.host }}"
      register: upgrade_archive

    - name: Say where the backup is
      debug: { msg: "The backup is {{ trim upgrade_archive.stdout }} on {{ upgrade_backup.host }}." }
      when: not ansible_check_mode
      skip_reason: --check takes no backup
  rescue:
    - name: Say that there is no backup
      fail:
        msg: |-
          Nothing was upgraded, since the backup on {{ upgrade_backup.host }} failed: {{ backup_cause }}
          To upgrade without one, set backup_before_upgrade to false.
