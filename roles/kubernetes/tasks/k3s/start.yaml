- name: Start the service
  script: restart-k3s.sh
  environment: "{{ k3s_environment }}"

# The label comes after the Node, and it is by the label that other hosts find a server to join.
- name: Wait until the server has registered
  command:
    argv: ["{{ node_plan.k3s.binary }}", kubectl, "--kubeconfig={{ cluster_distribution.admin_kubeconfig }}", get, node, "{{ node_name }}", --show-labels]
  when: node_plan.control_plane
  skip_reason: "{{ node_name }} is an agent"
  register: k3s_registered
  until: "'node-role.kubernetes.io/control-plane=' in k3s_registered.stdout"
  retries: '{{ expr "node_plan.settings.k3s_timeout // 2" }}'
  delay: 2
  changed_when: false
