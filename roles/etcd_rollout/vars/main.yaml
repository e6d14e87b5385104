etcd_quorum: '{{ expr "etcd_voters | length // 2 + 1" }}'

# Under --check, the members that this run would have started count as serving.
etcd_started_urls: >-
  {{ expr "ansible_play_hosts | map('extract', hostvars) | selectattr('etcd_starting') | map(attribute='etcd_identity.peer_url') | list
           if ansible_check_mode else []" }}
etcd_down: >-
  {{ expr "etcd_voters | rejectattr('serving') | rejectattr('peer_url', 'in', etcd_started_urls) | list" }}
etcd_others_up: >-
  {{ expr "etcd_voters | difference(etcd_down) | reject('eq', etcd_entry) | list" }}

etcd_outdated_hosts: >-
  {{ expr "ansible_play_hosts | map('extract', hostvars) | selectattr('etcd_outdated') | map(attribute='inventory_hostname') | list" }}
