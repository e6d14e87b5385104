- name: Refuse a restart that would lose the quorum
  assert:
    that: etcd_others_up | length >= etcd_quorum or etcd_voters | length == 1 or etcd_allow_downtime | bool
    fail_msg: >-
      {{#if etcd_voters}}Restarting {{ etcd_identity.name }} would lose the quorum: {{ etcd_quorum }} of the
      {{ length etcd_voters }} members must be up, and that would leave {{ length etcd_others_up }}.
      {{#if etcd_down}}Down now: {{ join (map etcd_down attribute="name") ", " }}. Bring that back, or remove it with
      etcd_remove_members.{{else}}Add a member first, or accept a short outage with etcd_allow_downtime=true.{{/if}}{{else}}No
      member answers, so {{ etcd_identity.name }} is not restarted.{{/if}}
    quiet: true
