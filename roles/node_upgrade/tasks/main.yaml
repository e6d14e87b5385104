- name: Look for an upgrade that was cut off
  stat: { path: "{{ node_upgrade_marker }}", get_checksum: false }
  register: node_upgrade_begun

- name: Note whether the node needs an upgrade
  set_fact:
    node_upgrade_due: '{{ expr "node_needs_upgrade or node_upgrade_begun.stat.exists" }}'

- name: List the nodes to upgrade
  run_once: true
  set_fact:
    node_upgrade_pending: >-
      {{ expr "ansible_play_hosts | map('extract', hostvars) | selectattr('node_upgrade_due') | map(attribute='inventory_hostname') | list" }}

- name: Say which nodes would be upgraded
  debug:
    msg: "{{ node_name }} would be drained and go from {{ node_record.version }} to v{{ node_upgrade_release }}"
  when: node_upgrade_due and ansible_check_mode
  changed_when: true

- name: Upgrade the nodes
  when: node_upgrade_due and not ansible_check_mode
  skip_reason: "{{#if node_upgrade_due}}this is a check{{else}}{{ node_name }} runs {{ node_record.version }}{{/if}}"
  any_errors_fatal: true
  environment:
    PATH: "{{ node_path }}"
  block:
    - name: Upgrade the first control-plane host
      when: inventory_hostname == node_upgrade_control_plane | first
      block: [include_tasks: node.yaml]

    - name: Upgrade the other control-plane hosts
      when: inventory_hostname in node_upgrade_control_plane[1:]
      throttle: 1
      block: [include_tasks: node.yaml]

    - name: Upgrade the workers
      when: not node_is_control_plane
      throttle: "{{ upgrade_batch }}"
      block: [include_tasks: node.yaml]
