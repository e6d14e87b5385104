# Sets etcd_members: a list of {id, name, peer_url, client_url, learner, serving, leader}, empty if nobody answers.
- name: Ask the cluster about its members
  script: ask.sh
  environment:
    ENDPOINTS: >-
      {{ expr "(etcd_running_hosts + etcd_data_hosts) | map(attribute='client_url') | unique | join(' ')" }}
    TIMEOUTS: '{{ join etcdctl_timeouts " " }}'
  delegate_to: "{{ etcd_delegate }}"
  check_mode: false
  changed_when: false
  register: etcd_answer

- name: Note the members
  set_fact:
    etcd_members: >-
      {{ expr "etcd_answer.stdout_lines | map('from_json') | list" }}
