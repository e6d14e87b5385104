# Each distribution has a folder here with the same operations: install, configure, init, join, restart, upgrade, leave_etcd and reset.
- name: Say which binaries would be installed
  debug:
    msg: Kubernetes {{ node_plan.release }} would be installed
  when: node_plan.install and ansible_check_mode
  changed_when: true

- name: Install Kubernetes
  include_tasks: "{{ cluster_distribution.steps }}/install.yaml"
  when: node_plan.install and not ansible_check_mode
  skip_reason: "{{#if node_plan.install}}this is a check{{else}}{{ node_name }} is already a member of the cluster{{/if}}"

- import_tasks: configure.yaml
