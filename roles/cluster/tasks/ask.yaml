- name: Ask the first control-plane host that answers
  cluster_ask: { host: "{{ item }}" }
  loop: "{{ cluster_hosts_to_ask }}"
  loop_control:
    break_when: cluster_answers.found | default(false)
  delegate_to: "{{ item }}"
  timeout: "{{ host_read_timeout }}"
  run_once: true
  register: cluster_answers
  ignore_unreachable: true
  failed_when: false
