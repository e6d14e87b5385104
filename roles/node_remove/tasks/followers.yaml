- name: Read what is left of the cluster
  import_role: { name: cluster, tasks_from: cluster }

- name: Read the host
  node_observe:
  ignore_unreachable: true

- name: Leave out a host that cannot be reached
  when: node_plan is not defined
  skip_reason: it has answered
  block:
    - name: Say that the host still lists them
      warn: { msg: '{{ inventory_hostname }} cannot be reached, so its endpoint still lists what was removed. Run "tsplay apply" when it is back.' }
    - name: End the play for the host
      meta: end_host

- import_role: { name: endpoint, tasks_from: follow }
  when: node_is_member
  skip_reason: the host is no member
