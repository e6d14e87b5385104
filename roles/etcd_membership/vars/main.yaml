etcd_leaving: >-
  {{ expr "etcd_members | selectattr('name', 'in', etcd_named_members) | union(etcd_members | selectattr('id', 'in', etcd_named_members))" }}
etcd_staying_voters: "{{ difference etcd_voters etcd_leaving }}"
etcd_staying_urls: >-
  {{ expr "etcd_staying_voters | selectattr('serving') | map(attribute='client_url') | join(',')" }}

# A host that cannot be reached is matched by its name.
etcd_strays: >-
  {{ expr "etcd_members | difference(etcd_leaving)
           | rejectattr('peer_url', 'in', (etcd_hosts + etcd_identities) | map(attribute='peer_url') | list)
           | rejectattr('name', 'in', etcd_silent_hosts + etcd_silent_hosts | map('extract', hostvars) | map(attribute='etcd_member_name', default='') | list)
           | list" }}

etcd_is_new: "{{ not (or etcd_self.has_data etcd_starting) }}"
