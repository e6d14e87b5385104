- name: See whether a package is missing
  package: { name: "{{ configure_os_packages }}", state: present }
  check_mode: true
  register: configure_os_missing
  failed_when: false

- name: Refresh the package lists
  apt: { update_cache: true }
  when: node_plan.os.uses_apt and (configure_os_missing is changed or configure_os_missing.msg | default('') != '')
  skip_reason: apt has nothing to install

- name: Install the packages
  package: { name: "{{ configure_os_packages }}", state: present }
