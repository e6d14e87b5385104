# Takes addons_purpose, and changes nothing. Only the run's first control-plane host gets any turns.
- name: Compare the add-ons
  addons_plan: { purpose: "{{ default addons_purpose 'create' }}" }
  when: "'kube_control_plane' in group_names"
  skip_reason: it is a worker
  delegate_to: "{{ default cluster_delegate inventory_hostname true }}"
  any_errors_fatal: true
  register: addons_work
