- name: Write the unit
  template: { src: containerd.service.hbs, dest: /etc/systemd/system/containerd.service, mode: "0644" }
  when: node_plan.containerd.unit.own
  skip_reason: someone else's unit stays
  notify: Restart containerd

- name: Write the proxy's variables
  template: { src: proxy.env.hbs, dest: "{{ node_paths.containerd_proxy }}", mode: "0600" }
  when: node_paths.containerd_proxy in runtime_changes.wanted
  skip_reason: no proxy is declared, or someone else has set it up
  notify: Restart containerd

- name: Add to the unit
  when: containerd_drop_in in runtime_changes.wanted
  skip_reason: it needs no drop-in
  block:
    - name: Create the directory for the drop-in
      file: { path: "{{ dirname containerd_drop_in }}", state: directory }

    - name: Write the drop-in
      template: { src: drop-in.conf.hbs, dest: "{{ containerd_drop_in }}", mode: "0644" }
      notify: Restart containerd
