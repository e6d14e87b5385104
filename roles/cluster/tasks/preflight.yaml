- import_tasks: settings.yaml

- name: Try to reach the API server
  wait_for:
    host: "{{ node_plan.api_server.host }}"
    port: "{{ node_plan.api_server.port }}"
    timeout: "{{ node_plan.settings.kubernetes_api_timeout }}"
  when: node_plan.api_server is not none
  skip_reason: "{{#if node_is_member}}{{ node_name }} is already a member of the cluster{{else}}there is none to try{{/if}}"
  register: preflight_api_server
  check_mode: false
  changed_when: false
  failed_when: false

- name: Stop a sick member alone if it has a problem
  node_preflight:
  when: node_plan.readiness.sick
  skip_reason: "{{ node_name }} is no sick member"

- name: Stop if there is a problem
  node_preflight:
    reaches_api_server: '{{ expr "preflight_api_server is skipped or preflight_api_server.state is defined" }}'
  any_errors_fatal: true
