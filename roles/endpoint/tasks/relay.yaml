- name: Write the relay's config
  template:
    src: api-relay.cfg.hbs
    dest: "{{ node_paths.api_relay }}"
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s

- name: Write the relay's unit
  copy: { src: tsplay-api-relay.service, dest: /etc/systemd/system/tsplay-api-relay.service, mode: "0644" }

- import_tasks: service.yaml
  vars: { endpoint_service: tsplay-api-relay, endpoint_config: "{{ node_paths.api_relay }}" }
