# Connects to one control-plane host and to the named nodes only, so a dead node is no obstacle.
- name: Ask the hosts that stay first
  removal_begin:
  run_once: true

- name: Read the status of the cluster
  import_role: { name: cluster, tasks_from: cluster }

- name: Leave the rest to one host
  meta: end_host
  when: inventory_hostname != ansible_play_hosts_all | first

- name: Find the named nodes
  removal_hosts:
  register: removal_hosts

- name: Try to reach their hosts
  removal_contact: { host: "{{ item }}" }
  loop: "{{ removal_hosts.hosts }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true

- name: Stop if there is a problem
  removal_plan:
  delegate_to: "{{ cluster_delegate }}"
  register: removal_plan

- name: Say which nodes would be removed
  debug:
    msg: '{{ join (map removal_plan.nodes attribute="name") ", " }} would be drained, reset and deleted'
  when: ansible_check_mode
  changed_when: true

- name: Remove each node
  include_tasks: node.yaml
  loop: "{{ removal_plan.nodes }}"
  loop_control: { loop_var: removal, label: "{{ removal.name }}" }
  when: not ansible_check_mode
  skip_reason: this is a check
