- name: Write the relay's config
  template:
    src: kubeadm/api-relay.cfg.hbs
    dest: "{{ node_paths.api_relay }}"
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s
  notify: Restart the relay

- name: Write the relay's unit
  template: { src: kubeadm/api-relay.service.hbs, dest: /etc/systemd/system/tsplay-api-relay.service, mode: "0644" }
  notify: Restart the relay

- name: Restart the relay if it is owed
  meta: flush_handlers

- name: Keep the relay running
  systemd: { name: tsplay-api-relay, state: started, enabled: true }
