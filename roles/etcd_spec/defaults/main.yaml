# An EtcdCluster manifest on the controller. It takes the place of etcd_version and etcd_env.
etcd_manifest: ""

# Empty keeps what runs. A new cluster then gets the default.
etcd_version: ""
etcd_default_version: "3.5.33"

# A Kubernetes-style list: name, with value or valueFrom.fieldRef.
etcd_env: []
# Names in the process's environment that someone else owns, such as a systemd drop-in.
etcd_env_ignored: []

etcd_member_name: "{{ inventory_hostname }}"
etcd_address: >-
  {{ expr "node_ip | default('') or ip | default('') or etcd_self.address or ansible_facts.default_ipv4.address | default('')" }}
etcd_client_port: 2379
etcd_peer_port: 2380
etcd_tls: true

# Names or ids. Nothing else ever removes a member.
etcd_remove_members: []
# Lets a restart take the quorum away, as any restart does in a cluster of two.
etcd_allow_downtime: false
