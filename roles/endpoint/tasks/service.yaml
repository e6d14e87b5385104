# Takes endpoint_service and endpoint_config.
- name: Keep {{ endpoint_service }} running
  systemd: { name: "{{ endpoint_service }}", state: started, enabled: true, daemon_reload: true }

- name: Have {{ endpoint_service }} load its config
  script: load.sh
  environment: { SERVICE: "{{ endpoint_service }}", CONFIG: "{{ endpoint_config }}" }
  register: endpoint_loaded
  changed_when: endpoint_loaded.stdout | trim != ''
