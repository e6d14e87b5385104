- name: Renew the certificates that are due
  include_tasks: renew.yaml
