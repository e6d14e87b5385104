# Lists how the cluster differs from the inventory, and what closing each difference takes. It changes nothing.
# "tsplay plan" runs this with --fail-on-change.
- name: Compare an etcd of its own, if the cluster has one
  hosts: etcd
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  shardable: true
  tasks:
    - import_role: { name: etcd, tasks_from: compare }
      when: etcd_external | bool
      skip_reason: the control plane runs its own etcd

- name: Compare the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  shardable: true
  vars:
    cluster_must_exist: false
    prepare_apply: true
    plan_purpose: plan
  tasks:
    - import_role: { name: cluster, tasks_from: plan }

- name: Show the plan
  hosts: k8s_cluster:kube_control_plane:kube_node:etcd
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  shardable: true
  vars:
    plan_purpose: plan
  tasks:
    - import_role: { name: cluster, tasks_from: report }
