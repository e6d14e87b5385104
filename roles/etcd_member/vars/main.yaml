# It was to found the cluster with the others, and has not started yet.
etcd_is_founder: >-
  {{ expr "not etcd_self.has_data and (not etcd_data_hosts or (etcd_self.bootstrap == 'new' and (etcd_entry != {} or not etcd_members)))" }}

# A member that runs but does not answer counts as down only while others do answer. If none does, the
# fault may lie with the question, and restarting them all would take down a working cluster.
etcd_is_down: >-
  {{ expr "etcd_self.has_data and (not etcd_process.running or (etcd_drift != [] and not etcd_entry.serving | default(false)
           and (etcd_serving != [] or etcd_allow_downtime | bool)))" }}

etcd_initial_cluster: >-
  {{#each etcd_identities as |member|}}{{#unless @first}},{{/unless}}{{ member.name }}={{ member.peer_url }}{{/each}}
