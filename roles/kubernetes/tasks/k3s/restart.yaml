- name: Read the host's clock
  command: date +%s
  register: k3s_clock
  changed_when: false

- name: Restart the service
  script: restart-k3s.sh
  environment: "{{ k3s_environment }}"

- name: Note when the kubelet started
  set_fact: { kubelet_serving: { started: "{{ int k3s_clock.stdout }}", now: 0 } }
