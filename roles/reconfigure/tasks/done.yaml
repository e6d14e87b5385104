# The list goes first: without it, the rest of the folder means nothing.
- name: Drop the files kept for a rollback
  shell: rm "$ROLLBACK/paths" && rm -r "$ROLLBACK"
  environment: "{{ reconfigure_environment }}"
