# The node is deleted last, so a run that is cut off can be repeated under the same name.
- import_tasks: drain.yaml
  when: removal.drains
  skip_reason: only its member of etcd is left
  vars:
    drain_node: "{{ removal.name }}"
    drain_waits: "{{ removal.drain_waits }}"

- name: Hand the virtual address to another host
  include_role:
    name: endpoint
    tasks_from: remove
    apply: { delegate_to: "{{ removal.host }}" }
  vars: { endpoint_services: [tsplay-vip] }
  when: removal.reset and removal.control_plane
  skip_reason: it is a worker, or is not to be reset

# Before the reset, while the member still counts towards the quorum that its removal needs.
- name: Take the node out of etcd
  include_role:
    name: kubernetes
    tasks_from: "{{ cluster_distribution.steps }}/leave_etcd"
    apply: { delegate_to: "{{ cluster_delegate }}" }
  when: removal.etcd_member is not none
  skip_reason: it is not a member

- name: Reset the host
  when: removal.reset
  skip_reason: "{{ removal.name }} is not to be reset"
  delegate_to: "{{ removal.host }}"
  block: [import_tasks: reset.yaml]

- name: Say that the host was not reset
  warn: { msg: "{{ removal.warning }}" }
  when: not removal.reset
  skip_reason: it was reset

- name: Delete the node {{ removal.name }}
  command:
    argv: '{{ flatten (list cluster_kubectl "delete" "node" removal.name "--ignore-not-found") }}'
  delegate_to: "{{ cluster_delegate }}"
  # A balancer may take a moment to notice that this node's API server has gone.
  register: removal_deleted
  until: removal_deleted.rc == 0
  retries: 5
  delay: 5
