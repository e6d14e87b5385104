- name: Issue the kubeconfig
  kubeconfig_issue:
  delegate_to: "{{ cluster_delegate }}"
  run_once: true
  register: kubeconfig_issued

- name: Point out that it is only a copy
  warn:
    msg: "This is a copy of the admin's kubeconfig on {{ cluster_delegate }}, since {{ kubeconfig_issued.copied }}."
  when: kubeconfig_issued.copied != ''
  skip_reason: it is new
  run_once: true

- name: Say how long it lasts
  debug: { msg: "Its certificate expires on {{ kubeconfig_issued.expires }}." }
  run_once: true

- import_tasks: save-kubeconfig.yaml
  vars:
    kubeconfig_text: "{{ kubeconfig_issued.content }}"
    kubeconfig_endpoint: "{{ kubeconfig_issued.endpoint }}"
    kubeconfig_target: "{{ kubeconfig_file }}"
