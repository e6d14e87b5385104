etcdctl: /usr/local/bin/etcdctl.sh
etcdctl_timeouts: ["--dial-timeout={{ etcd_request_timeout }}s", "--command-timeout={{ etcd_request_timeout }}s"]

# Views of etcd_hosts, which says what the hosts held when the run began.
etcd_data_hosts: '{{ selectattr etcd_hosts "has_data" }}'
etcd_running_hosts: '{{ selectattr etcd_data_hosts "running" }}'
etcd_self: >-
  {{ expr "etcd_hosts | selectattr('host', 'eq', inventory_hostname) | first" }}
etcd_silent_hosts: >-
  {{ expr "groups.etcd | reject('in', etcd_hosts | map(attribute='host') | list) | list" }}
etcd_absent_hosts: '{{ reject groups.etcd "in" ansible_play_hosts }}'
# The host on which etcdctl runs for the whole cluster.
etcd_delegate: >-
  {{ expr "(etcd_running_hosts + etcd_data_hosts + etcd_hosts)[0].host" }}

# Views of etcd_members, which says what the cluster answered when it was last asked.
etcd_voters: '{{ rejectattr etcd_members "learner" }}'
etcd_serving: '{{ selectattr etcd_voters "serving" }}'
etcd_serving_urls: '{{ join (map etcd_serving attribute="client_url") "," }}'
