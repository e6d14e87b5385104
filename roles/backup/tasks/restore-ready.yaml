# The backup says that every Node is Ready, so only a report of the running kubelet counts.
- name: Wait until the kubelet stays up
  kubelet_wait: { port: "{{ restore.kubelet_port }}", timeout: "{{ restore.timeout }}" }
  register: restore_kubelet

- name: Wait until the kubelet reports the node Ready
  node_wait:
    node: "{{ restore_self.name }}"
    kubectl: "{{ cluster_kubectl }}"
    started: "{{ restore_kubelet.started }}"
    timeout: "{{ restore.timeout }}"
  delegate_to: "{{ restore.first }}"
