- import_tasks: ask.yaml

- name: Bring back a control plane that an earlier apply left down
  include_role: { name: reconfigure, tasks_from: recover }
  when: cluster_recovers | default(false) and not ansible_check_mode and not (cluster_answers.results | map(attribute='found', default=false) | select | list)
  skip_reason: the cluster answers, or this playbook is not apply

- name: Record the status of the cluster
  cluster_status: { results: "{{ cluster_answers.results }}" }
  run_once: true
