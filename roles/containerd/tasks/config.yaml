- name: Write config.toml
  template:
    src: config.toml.hbs
    dest: /etc/containerd/config.toml
    mode: "0600"
    validate: "{{ quote node_plan.containerd.binary }} --config %s config dump"
    backup: '{{ or (contains runtime_changes.foreign "/etc/containerd/config.toml") (gt (length runtime_changes.dropped_keys) 0) }}'
  when: not node_plan.containerd.shares_config
  skip_reason: someone else wrote the config of {{ node_name }}, so only the declared keys are set in it
  register: containerd_config
  notify: Restart containerd

- name: Say where the old config.toml is
  warn:
    msg: >-
      {{#if runtime_changes.dropped_keys}}config.toml had {{ join runtime_changes.dropped_keys ", " }}, which the inventory does not declare.
      {{else}}tsplay did not write the config.toml that it replaced.{{/if}} The old one is kept as {{ containerd_config.backup_file }}.
      Put any setting of it that you still need in containerd_extra_config.
  when: containerd_config.backup_file is defined
  skip_reason: no setting was dropped

- name: Set the declared keys in config.toml
  template:
    src: shared.hbs
    dest: "{{ item }}"
    follow: true
    mode: "0600"
    validate: "{{ quote node_plan.containerd.binary }} --config %s config dump"
    backup: "{{ contains node_plan.containerd.backups item }}"
  vars: { item: "{{ node_plan.containerd.config_path }}" }
  when: node_plan.containerd.config_path in node_plan.containerd.shared_texts
  skip_reason: "{{#if node_plan.containerd.shares_config}}it has them{{else}}all of it is tsplay's{{/if}}"
  notify: Restart containerd
