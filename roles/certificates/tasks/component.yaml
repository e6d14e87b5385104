- name: Find the process of {{ certificates_component }}
  component_process: { name: "{{ certificates_component }}" }
  when: certificates_component in certificates_work.restarts
  skip_reason: it need not be restarted
  register: certificates_process

# The kubelet starts it again.
- name: End the process of {{ certificates_component }}
  shell: kill {{ int certificates_process.pid }} || [ ! -e /proc/{{ int certificates_process.pid }} ]
  when: certificates_process.pid | default(0) != 0
  skip_reason: there is none to end

- name: Wait until {{ certificates_component }} is healthy
  component_wait:
    name: "{{ certificates_component }}"
    after: "{{ certificates_process }}"
    patient: "{{ certificates_patient }}"
    timeout: "{{ apply_timeout }}"
