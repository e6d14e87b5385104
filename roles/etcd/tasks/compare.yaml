# Lists how the members differ from what is declared, for a plan. It changes nothing.
- import_tasks: look.yaml

- name: See whose etcd it is
  run_once: true
  etcd_compared: { surveys: "{{ etcd_surveys.results }}" }

- name: Compare the members
  when: etcd_is_ours
  skip_reason: another tool runs this etcd
  block:
    - name: Take in what the hosts hold
      run_once: true
      etcd_plan: { decide: group, surveys: "{{ etcd_surveys.results }}" }

    - name: Gather the facts that a member's settings need
      setup: { gather_subset: ["!all", network] }

    - import_tasks: declare.yaml

    - name: Compare the running process with what is declared
      etcd_process:

    - name: List the member's differences
      etcd_differences:
