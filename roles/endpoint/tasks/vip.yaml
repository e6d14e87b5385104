# tsplay: ignore-file config-without-restart -- service.yaml compares these files with what the service has loaded
- name: Install the check of the API server
  copy: { src: api-ready.sh, dest: /usr/local/sbin/tsplay-api-ready, mode: "0755" }

- name: Write keepalived's config
  template:
    src: vip.conf.hbs
    dest: /etc/tsplay-vip.conf
    mode: "0644"
    validate: /usr/sbin/keepalived --config-test --use-file=%s

- name: Write keepalived's unit
  copy: { src: tsplay-vip.service, dest: /etc/systemd/system/tsplay-vip.service, mode: "0644" }

- import_tasks: service.yaml
  vars: { endpoint_service: tsplay-vip, endpoint_config: /etc/tsplay-vip.conf }

- name: Wait until an API server answers at the virtual address
  wait_for:
    host: "{{ endpoint_work.vip.address }}"
    port: "{{ endpoint_work.vip.port }}"
    timeout: "{{ node_plan.settings.apply_timeout }}"
    msg: >-
      No API server answers at {{ endpoint_work.vip.address }}. "journalctl -u tsplay-vip" on the control-plane hosts says why.
  when: node_is_member and cluster_exists
  skip_reason: the host has no API server yet
