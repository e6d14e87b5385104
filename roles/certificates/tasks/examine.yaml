- name: Read the control plane's certificates
  certificates_examine:
  when: "'kube_control_plane' in group_names"
  skip_reason: it is a worker
  ignore_unreachable: true

- name: Stop if they have expired, unless they are to be renewed
  certificates_diagnose:
    rescues: "{{ expr \"plan_purpose | default('') == 'apply' and not ansible_check_mode\" }}"
  run_once: true
  any_errors_fatal: true
  register: certificates_cause

- name: Bring the control plane back
  include_tasks: revive.yaml
  when: certificates_cause.found
  skip_reason: the certificates are not the cause
