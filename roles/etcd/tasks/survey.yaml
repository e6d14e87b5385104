# Sets etcd_group: what every host of the group holds, whatever --limit says.
- import_tasks: look.yaml

- name: Stop if a host holds an etcd that is not tsplay's to manage
  run_once: true
  etcd_plan: { decide: group, surveys: "{{ etcd_surveys.results }}" }
