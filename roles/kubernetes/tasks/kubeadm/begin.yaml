- name: Create the directory for kubeadm's configuration
  file: { path: "{{ dirname kubeadm_join_config }}", state: directory }

- name: Reset the host
  command: { argv: "{{ node_plan.kubeadm.reset_command }}" }
  when: node_plan.join.reset
  skip_reason: the host holds nothing of an earlier join

- name: Delete the CA that the reset left
  file: { path: "{{ cluster_distribution.ca }}", state: absent }
  when: node_plan.join.reset
  skip_reason: there was no reset

- name: Delete the node that an earlier join registered
  command:
    argv: '{{ flatten (list cluster_kubectl "delete" "node" node_name "--ignore-not-found") }}'
  delegate_to: "{{ cluster_delegate }}"
  when: node_plan.join.delete_node
  skip_reason: there is none

- import_tasks: patches.yaml
