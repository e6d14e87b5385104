# By path, since a configure_os of the operator's own need not have those files.
- name: Install the missing packages
  import_tasks: ../../configure_os/tasks/packages.yaml
  vars: { configure_os_packages: "{{ node_changes.os.packages }}" }
  environment: "{{ node_plan.os.environment }}"
  when: node_changes.os.packages | length > 0
  skip_reason: none is missing

- name: Turn swap off
  import_tasks: ../../configure_os/tasks/swap.yaml
  when: node_changes.os.swap
  skip_reason: it is off, or the kubelet allows it

- name: Load the kernel modules
  import_tasks: ../../configure_os/tasks/modules.yaml
  vars: { configure_os_modules: "{{ node_changes.os.modules }}" }
  when: node_changes.os.modules is not none
  skip_reason: they are as declared

- name: Set the sysctls
  sysctl: { name: "{{ item.name }}", value: "{{ item.value }}", sysctl_file: /etc/sysctl.d/99-tsplay.conf, sysctl_set: true, reload: false }
  loop: "{{ node_changes.os.sysctls }}"
  loop_control: { label: "{{ item.name }}" }
  when: item.value is not none
  skip_reason: its earlier value is not known

- name: Stop setting the sysctls that are no longer declared
  sysctl: { name: "{{ item.name }}", state: absent, sysctl_file: /etc/sysctl.d/99-tsplay.conf, reload: false }
  loop: "{{ node_changes.os.sysctls }}"
  loop_control: { label: "{{ item.name }}" }
  when: not item.kept
  skip_reason: it is declared

- name: Write the hosts entries
  blockinfile: { path: "{{ item }}", create: true, marker: "# {mark} tsplay", block: "{{ node_changes.os.hosts }}" }
  loop: '{{ flatten (list "/etc/hosts" node_plan.os.hosts_templates) }}'
  when: node_changes.os.hosts is not none
  skip_reason: they are as declared
