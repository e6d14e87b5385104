- name: Read the admin's kubeconfig
  slurp: { src: "{{ cluster_distribution.admin_kubeconfig }}" }
  delegate_to: "{{ cluster_delegate }}"
  run_once: true
  register: kubeconfig_read
  no_log: true

- import_role: { name: certificates, tasks_from: save-kubeconfig }
  vars:
    kubeconfig_text: "{{ b64decode kubeconfig_read.content }}"
    kubeconfig_endpoint: "{{ node_plan.join.endpoint }}"
    kubeconfig_target: "{{ node_plan.settings.kubeconfig_file }}"
