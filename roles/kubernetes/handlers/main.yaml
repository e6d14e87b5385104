- name: Restart the kubelet if it is running
  command: systemctl try-restart kubelet

# A new node is first started when it joins.
- name: Restart k3s
  script: restart-k3s.sh
  environment: "{{ k3s_environment }}"
  when: node_is_member
  skip_reason: "{{ node_name }} has not joined yet"
