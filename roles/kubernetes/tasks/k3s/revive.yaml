# For a cluster whose certificates have expired. It gives no answers, so the host has no plan.
- name: Restart the service
  script: restart-k3s.sh
  environment:
    PATH: "{{ certificates_work.programs }}"
    PROGRAM: "{{ certificates_work.program }}"
    TIMEOUT: "{{ k3s_timeout }}"
