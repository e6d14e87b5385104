- name: Write what every member has
  import_tasks: service.yaml

- name: Ask the cluster
  when: etcd_running_hosts | length > 0
  skip_reason: no member is running
  run_once: true
  import_role: { name: etcd_status, tasks_from: ask.yaml }

- name: Look at the running process
  import_tasks: observe.yaml

- name: Keep what it runs, to go back to
  when: etcd_process.running and etcd_entry.serving | default(false)
  skip_reason: the member is not serving
  import_tasks: remember.yaml

- name: Decide whether the member must be started
  set_fact:
    etcd_starting: "{{ or etcd_is_founder etcd_is_down }}"

- name: Stop if a cluster that is down would start as another minor version
  when: etcd_is_down and not etcd_serving
  vars:
    minor: '{{ regex_replace etcd_declared.version "[0-9]+$" "" }}'
  assert:
    that: etcd_data_hosts | selectattr('version', 'match', minor | regex_escape) | list | length > 0 or not etcd_self.version
    fail_msg: >-
      No snapshot can be taken while the cluster is down, so it is not upgraded. Run with the version
      {{ etcd_self.version }} first.
    quiet: true

- name: Tell the members of a new cluster about each other
  when: not etcd_data_hosts
  skip_reason: the cluster exists
  import_tasks: bootstrap.yaml
  vars: { state: new, peers: "{{ etcd_initial_cluster }}" }

# They start together: none of them counts towards a quorum now, and there may be none until they all run.
- name: Start the members that are down
  when: etcd_starting
  skip_reason: "{{#if etcd_self.has_data}}the member is running{{else}}the host is not a member yet{{/if}}"
  include_tasks: change.yaml

- name: Ask the cluster again
  when: not ansible_check_mode and ansible_play_hosts | map('extract', hostvars, 'etcd_starting') | select | list | length > 0
  skip_reason: no member was started
  run_once: true
  import_role: { name: etcd_status, tasks_from: ask.yaml }
