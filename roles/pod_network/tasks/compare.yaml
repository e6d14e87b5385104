- name: Compare the manifest with the cluster
  command:
    argv: '{{ flatten (list cluster_kubectl "diff" pod_network_options) }}'
    stdin: "{{ pod_network_text }}"
  run_once: true
  delegate_to: "{{ cluster_delegate }}"
  register: pod_network_difference
  check_mode: false
  changed_when: ansible_check_mode and pod_network_difference.rc != 0
  failed_when: false
