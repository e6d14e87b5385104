- name: Compare the manifest with the cluster
  command:
    argv: '{{ flatten (list cluster_kubectl "diff" pod_network_options) }}'
    stdin: "{{ pod_network_text }}"
  run_once: true
  delegate_to: "{{ cluster_delegate }}"
  register: pod_network_difference
  check_mode: false
  changed_when: false
  failed_when: false

- name: Say that the manifest would be applied
  debug: { msg: the cluster differs from pod_network_manifest }
  run_once: true
  when: ansible_check_mode and pod_network_difference.rc != 0
  skip_reason: "{{#if ansible_check_mode}}the cluster has all of it{{else}}this is no check{{/if}}"
  changed_when: true
