backup_cause: "{{ trim (default ansible_failed_result.stderr (default ansible_failed_result.msg 'failed') true) }}"
