- name: Say that the node would join
  debug:
    msg: "{{ node_name }} would join the cluster at {{ k3s_endpoint }} as {{ node_ip }}"
  when: not node_is_member and ansible_check_mode
  changed_when: true

- name: Start the new nodes
  when: (not node_is_member or node_join_unfinished) and not ansible_check_mode
  skip_reason: "{{#if node_is_member}}{{ node_name }} is already a member of the cluster{{else}}this is a check{{/if}}"
  environment: "{{ k3s_environment }}"
  block:
    # One at a time: etcd takes in one new member at once.
    - name: Start the servers
      when: node_is_control_plane
      throttle: 1
      any_errors_fatal: true
      block: [include_tasks: join.yaml]

    - name: Start the agents
      when: not node_is_control_plane
      block: [include_tasks: join.yaml]
