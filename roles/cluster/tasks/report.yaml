- name: Put the plan together
  plan_cluster:
    purpose: "{{ plan_purpose }}"
    asks: "{{ default apply_asks false }}"
    manifest_differs: '{{ expr "pod_network_difference.rc | default(0) != 0" }}'
  run_once: true
  delegate_to: "{{ default cluster_delegate inventory_hostname true }}"
  any_errors_fatal: true
