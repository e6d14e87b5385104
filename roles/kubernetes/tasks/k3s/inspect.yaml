- name: Work out which files will change
  runtime_changes:
  any_errors_fatal: true
