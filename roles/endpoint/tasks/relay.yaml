# tsplay: ignore-file config-without-restart -- service.yaml compares these files with what the service has loaded
- name: Write the relay's config
  template:
    src: api-relay.cfg.hbs
    dest: "{{ node_paths.api_relay }}"
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s
  when: endpoint_work.relay == 'haproxy'
  skip_reason: one API server needs no HAProxy

- name: Write the plain relay's config
  template: { src: api-relay-plain.cfg.hbs, dest: "{{ node_paths.api_relay }}", mode: "0644" }
  when: endpoint_work.relay == 'plain'
  skip_reason: HAProxy is the relay

- name: Write the relay's unit
  copy: { src: "relay-{{ endpoint_work.relay }}.service", dest: /etc/systemd/system/tsplay-api-relay.service, mode: "0644" }

- import_tasks: service.yaml
  vars: { endpoint_service: tsplay-api-relay, endpoint_config: "{{ node_paths.api_relay }}" }
