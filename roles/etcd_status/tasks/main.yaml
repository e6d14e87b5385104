# Sets etcd_hosts and etcd_members for the whole group, whatever --limit says.
- name: Look at every host of the etcd group
  run_once: true
  script: survey.sh
  environment:
    HOST_JSON: "{{ to_json item }}"
    DECLARED_DATA_DIR: >-
      {{ expr "hostvars[item].etcd_data_dir | default(etcd_data_dir)" }}
  delegate_to: "{{ item }}"
  loop: "{{ default groups.etcd (list) }}"
  ignore_unreachable: true
  check_mode: false
  changed_when: false
  register: etcd_survey

- name: Note what the hosts hold
  run_once: true
  set_fact:
    etcd_hosts: >-
      {{ expr "etcd_survey.results | selectattr('rc', 'defined') | map(attribute='stdout') | map('from_json') | list" }}
    etcd_members: []

- name: Stop if a host holds an etcd that is not tsplay's to manage
  run_once: true
  vars:
    foreign: '{{ selectattr etcd_hosts "foreign" }}'
    newer: '{{ rejectattr etcd_hosts "format" "in" (list "" "1") }}'
  assert:
    that: etcd_hosts and not foreign and not newer
    fail_msg: |-
      {{#unless etcd_hosts}}
      The inventory has no group "etcd", or none of its hosts can be reached.
      {{/unless}}
      {{#each foreign as |found|}}
      {{ found.host }} has an etcd service or data that tsplay did not create. To move it over, save a snapshot, remove that service and its data, and run playbooks/etcd-restore.yaml.
      {{/each}}
      {{#each newer as |found|}}
      /etc/etcd/member on {{ found.host }} has format {{ found.format }}, which needs a newer tsplay.
      {{/each}}
    quiet: true
