- name: Say what would change on the node
  debug: { msg: "{{ node_plan.node }}" }
  when: ansible_check_mode and node_plan.node.changes
  changed_when: true

- name: Say that the member is not Ready
  debug: { msg: "{{ node_name }} would be waited for" }
  when: ansible_check_mode and node_plan.readiness.sick
  changed_when: true

- name: Finish the node
  when: not ansible_check_mode
  skip_reason: this is a check
  delegate_to: "{{ cluster_delegate }}"
  block:
    - name: Wait until the node is registered
      command:
        argv: '{{ flatten (list cluster_kubectl "get" "--raw" (concat "/api/v1/nodes/" node_name)) }}'
      when: not node_is_member
      skip_reason: "{{ node_name }} is already a member of the cluster"
      register: node_registered
      until: node_registered.rc == 0
      retries: '{{ expr "node_plan.settings.node_ready_timeout // 2" }}'
      delay: 2
      changed_when: false

    # In this order, the annotations always cover what tsplay has set, wherever a run is cut off.
    - name: Remove the taints that are no longer declared
      command:
        argv: '{{ flatten (list cluster_kubectl "taint" "node" node_name node_plan.node.remove_taints) }}'
      when: node_plan.node.remove_taints | length > 0
      skip_reason: there are none

    - name: Set the labels
      command:
        argv: '{{ flatten (list cluster_kubectl "patch" "node" node_name "--type=merge" "--patch" (to_json node_plan.node.patch)) }}'
      when: node_plan.node.patch is not none
      skip_reason: the labels are as declared
      changed_when: node_plan.node.changes

    - name: Set the taints
      command:
        argv: '{{ flatten (list cluster_kubectl "taint" "node" node_name "--overwrite" node_plan.node.add_taints) }}'
      when: node_plan.node.add_taints | length > 0
      skip_reason: the taints are as declared

    - name: Wait until the node is Ready
      script: wait-ready.sh
      environment:
        KUBECTL: '{{ join cluster_kubectl " " }}'
        NODE: "{{ node_name }}"
        TIMEOUT: "{{#if node_ready_restarted}}{{ node_plan.settings.node_ready_timeout }}{{else}}{{ node_plan.readiness.wait }}{{/if}}"
      vars:
        node_ready_restarted: '{{ expr "runtime_changes.needed | default(false)" }}'
      when: not node_plan.node.ready
      skip_reason: "{{ node_name }} is Ready"
      changed_when: false
