# A dead node is no obstacle, be it one that goes or one that stays.
- name: Ask the hosts that stay first
  removal_begin:
  run_once: true

- name: Read the status of the cluster
  import_role: { name: cluster, tasks_from: cluster }

- name: Remove the nodes
  include_tasks: nodes.yaml
  when: inventory_hostname == ansible_play_hosts_all | first
  skip_reason: one host does that for all

- name: Leave out a host that lists none of them
  meta: end_host
  when: inventory_hostname not in hostvars[ansible_play_hosts_all | first].removal_followers | default([])

- name: Take them out of the endpoint of the nodes that stay
  include_tasks: followers.yaml
  vars: { prepare_members_only: true }
