- name: Say what would change on the node
  debug:
    msg:
      labels: "{{ node_patch.metadata.labels }}"
      add_taints: "{{ node_missing_taints }}"
      remove_taints: "{{ node_dropped_taints }}"
  when: ansible_check_mode and (node_needs_patch or node_missing_taints | length > 0)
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
      retries: '{{ expr "node_ready_timeout | int // 2" }}'
      delay: 2
      changed_when: false

    # In this order, the annotations always cover what tsplay has set, wherever a run is cut off.
    - name: Remove the taints that are no longer declared
      command:
        argv: '{{ flatten (list cluster_kubectl "taint" "node" node_name (map node_dropped_taints "regex_replace" "$" "-")) }}'
      when: node_dropped_taints | length > 0
      skip_reason: there are none

    - name: Set the labels
      command:
        argv: '{{ flatten (list cluster_kubectl "patch" "node" node_name "--type=merge" "--patch" (to_json node_patch)) }}'
      when: node_needs_patch
      skip_reason: the labels are as declared

    - name: Set the taints
      command:
        argv: '{{ flatten (list cluster_kubectl "taint" "node" node_name "--overwrite" node_missing_taints) }}'
      when: node_missing_taints | length > 0
      skip_reason: the taints are as declared

    - name: Wait until the node is Ready
      script: wait-ready.sh
      environment:
        KUBECTL: '{{ join cluster_kubectl " " }}'
        NODE: "{{ node_name }}"
        TIMEOUT: "{{ node_ready_timeout }}"
      when: not (node_is_member and node_record.ready)
      skip_reason: "{{ node_name }} is Ready"
      changed_when: false
