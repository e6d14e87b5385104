# Connects to one control-plane host and to the named nodes only, so a dead node is no obstacle.
- name: Check that nodes are named
  assert:
    that: remove_names | length > 0
    fail_msg: Name the nodes to remove, as in -e remove_nodes=node3,node4
    quiet: true
  run_once: true

- name: Ask the hosts that stay first
  set_fact:
    cluster_control_plane_hosts: >-
      {{ expr "groups.kube_control_plane | default([]) | reject('in', remove_names) | list
               + groups.kube_control_plane | default([]) | select('in', remove_names) | list" }}

- name: Read the status of the cluster
  import_role: { name: cluster_status, tasks_from: cluster }

- name: Find the host among the nodes
  set_fact:
    remove_own_node: >-
      {{ expr "(cluster_nodes | selectattr('name', 'eq', node_name | default(inventory_hostname) | string | lower) | list
                + cluster_nodes | selectattr('addresses', 'contains', node_ip | default(ip) | default(ansible_host) | default(inventory_hostname)) | list)
               | map(attribute='name') | first | default('')" }}

- name: Leave the rest to one host
  meta: end_host
  when: inventory_hostname != ansible_play_hosts_all | first

- name: Find the named nodes
  vars:
    remove_host_nodes: >-
      {{ expr "ansible_play_hosts_all | zip(ansible_play_hosts_all | map('extract', hostvars, 'remove_own_node')) | list" }}
  set_fact:
    remove_targets: '{{ default (from_yaml (lookup "template" "targets.yaml.hbs")) (list) true }}'

- name: Try to reach their hosts
  command: "true"
  loop: '{{ selectattr remove_targets "host" }}'
  loop_control: { label: "{{ item.name }}" }
  delegate_to: "{{ item.host }}"
  when: not remove_skip_reset | bool
  skip_reason: remove_skip_reset is set
  register: remove_contacts
  ignore_unreachable: true
  check_mode: false
  changed_when: false

- name: Read the members of etcd
  import_tasks: etcd-members.yaml

- name: Note which hosts answered
  set_fact:
    remove_reachable: >-
      {{ expr "remove_contacts.results | default([]) | selectattr('rc', 'defined') | map(attribute='item.name') | list" }}

- name: Stop if there is a problem
  vars:
    remove_problems: >-
      {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | select | list" }}
  assert:
    that: remove_problems | length == 0
    fail_msg: |-
      Nothing was changed:
      {{#each remove_problems as |problem|}}
      - {{ problem }}
      {{/each}}
    quiet: true

- name: Say which nodes would be removed
  debug:
    msg: '{{ join (map remove_targets attribute="name") ", " }} would be drained, reset and deleted'
  when: ansible_check_mode
  changed_when: true

# Members of etcd that are down go first: each of them makes the quorum larger and adds nothing to it.
- name: Remove each node
  include_tasks: node.yaml
  vars:
    remove_down: '{{ map (rejectattr remove_members "healthy") attribute="name" }}'
  loop: '{{ union (selectattr remove_targets "name" "in" remove_down) remove_targets }}'
  loop_control: { loop_var: remove_target, label: "{{ remove_target.name }}" }
  when: not ansible_check_mode
  skip_reason: this is a check
