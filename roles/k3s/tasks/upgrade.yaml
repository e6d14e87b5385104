- import_tasks: binary.yaml

- name: Restart on the new binary
  script: restart.sh
  environment: "{{ k3s_environment }}"
