- name: Point out settings that the running cluster does not have
  run_once: true
  vars:
    settings_different: >-
      {{ expr "lookup('template', 'cluster-differences.txt.j2').splitlines() | map('trim') | select | list" }}
  warn:
    msg: |-
      These settings take effect only when a cluster is created, and this one has others:
      {{#each settings_different as |line|}}
      - {{ line }}
      {{/each}}
  when: cluster_configuration | length > 0 and settings_different | length > 0
  skip_reason: the cluster has the declared settings

- name: Compare what a member joined with
  when: node_is_member
  skip_reason: "{{ node_name }} has not joined yet"
  block:
    # A config.yaml that another tool wrote may hold the cluster's token.
    - name: Read what the node joined with
      script: joined-with.sh
      environment:
        PATCHES: "{{ kubeadm_patches_dir }}"
        K3S_CONFIG: "{{ k3s_config_dir }}/config.yaml"
      register: settings_joined
      check_mode: false
      changed_when: false
      no_log: true

    - name: Point out settings that the node does not have
      vars:
        settings_different: >-
          {{ expr "lookup('template', 'node-differences.txt.j2').splitlines() | map('trim') | select | list" }}
      warn:
        msg: |-
          These settings take effect only when a node joins, and {{ node_name }} has others:
          {{#each settings_different as |line|}}
          - {{ line }}
          {{/each}}
      when: settings_different | length > 0
      skip_reason: the node has the declared settings
