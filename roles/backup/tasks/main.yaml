# Saves an archive on the first control-plane host that can make one, and copies it to the controller.
- name: Back up the cluster
  run_once: true
  block:
    - name: Choose the file
      backup_plan:
      register: backup

    - name: Save an archive on the first host that can
      script: backup.sh
      environment: "{{ backup.environment }}"
      loop: "{{ backup.hosts }}"
      loop_control:
        break_when: backup_tries.rc | default(1) == 0
      delegate_to: "{{ item }}"
      register: backup_tries
      ignore_unreachable: true
      failed_when: false

    - name: Bring the archive to the controller
      when: not ansible_check_mode
      skip_reason: --check takes no backup
      block:
        - name: Find the archive
          backup_saved: { results: "{{ backup_tries.results }}" }
          register: backup_saved

        - name: Download and check the archive
          backup_download: { src: "{{ backup_saved.path }}", dest: "{{ backup.file }}" }
          delegate_to: "{{ backup_saved.host }}"

        - name: Say where the backup is
          debug: { msg: "Saved {{ backup.file }}. It is also {{ backup_saved.path }} on {{ backup_saved.host }}." }
