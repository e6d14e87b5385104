- name: Start the control plane on the restored data
  script: start.sh
  environment: "{{ restore_self.environment }}"

- name: Wait for the control plane
  component_wait: { name: "{{ item }}", patient: true, timeout: "{{ restore.timeout }}" }
  loop: [etcd, kube-apiserver]
