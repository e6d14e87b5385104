- name: Restart the kubelet
  include_role: { name: kubernetes, tasks_from: "{{ cluster_distribution.steps }}/restart" }
  when: node_changes.kubelet.restart
  skip_reason: it runs what is declared
