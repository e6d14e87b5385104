reconfigure_environment:
  PATH: "{{ node_paths.programs }}"
  ROLLBACK: "{{ node_paths.apply_rollback }}"

# A loop gives its cause with the item that failed.
reconfigure_failed: '{{ expr "ansible_failed_result.results | default([]) | select(''failed'') | first | default(ansible_failed_result)" }}'
reconfigure_cause: "{{ trim (default reconfigure_failed.stderr (default reconfigure_failed.msg 'failed') true) }}"

# node_paths is known only once the cluster has answered.
reconfigure_rollback: /var/lib/tsplay/apply-rollback
