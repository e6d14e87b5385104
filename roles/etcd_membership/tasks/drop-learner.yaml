# Only for a host that had no data when the run began.
- name: Stop the learner
  systemd: { name: etcd, state: stopped, enabled: false }

- name: Delete what it received
  file: { path: "{{ etcd_identity.data_dir }}/member", state: absent }

- name: Remove the learner
  delegate_to: "{{ etcd_delegate }}"
  command:
    argv: '{{ flatten (list etcdctl etcdctl_timeouts "--endpoints" etcd_serving_urls "member" "remove" etcd_entry.id) }}'
