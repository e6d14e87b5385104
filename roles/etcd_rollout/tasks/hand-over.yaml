# Takes etcd_successors, members that may lead. This way clients wait for no election timeout.
- name: Move the leadership
  delegate_to: "{{ etcd_delegate }}"
  command:
    argv: '{{ flatten (list etcdctl etcdctl_timeouts "--endpoints" etcd_serving_urls "move-leader" etcd_successors.[0].id) }}'
  register: etcd_move
  until: etcd_move is not failed
  retries: 3
  delay: 2
