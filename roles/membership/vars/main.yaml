# The first control-plane host of the run.
membership_founder: >-
  {{ expr "cluster_control_plane_hosts | select('in', ansible_play_hosts) | first | default('')" }}

# A running cluster keeps the kind of etcd that it has.
membership_external_etcd: >-
  {{ expr "etcd_external | bool and (not cluster_exists or 'external' in cluster_configuration.get('etcd', {}))" }}

# Only create-cluster renews a member's certificate, so that add-node needs no SSH to the hosts of etcd.
membership_renews_etcd_client: "{{ not (bool cluster_must_exist) }}"
