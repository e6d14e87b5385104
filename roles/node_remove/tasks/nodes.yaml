# Runs for one host, and connects only to cluster_delegate and to the named nodes.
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

- name: Note whose endpoint lists a node that has gone
  set_fact:
    removal_followers: "{{ removal_plan.followers }}"
  when: not ansible_check_mode
  skip_reason: this is a check
