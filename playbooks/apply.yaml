# Shows the plan, and then closes every difference in it. It never removes a node.
# "tsplay apply" runs this, and asks first. A phase that has nothing to do is skipped.
- name: Compare an etcd of its own, if the cluster has one
  hosts: etcd
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: etcd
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
  lock: cluster
  shardable: false
  vars:
    cluster_must_exist: false
    prepare_apply: true
    plan_purpose: apply
  tasks:
    - import_role: { name: cluster, tasks_from: plan }

- name: Show the plan, and get what it needs
  hosts: k8s_cluster:kube_control_plane:kube_node:etcd
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  vars:
    cluster_must_exist: false
    prepare_apply: true
    plan_purpose: apply
  tasks:
    - import_role: { name: cluster, tasks_from: report }
    - import_role: { name: artifacts }
      vars: { artifacts: "{{ node_plan.artifacts }}" }
      when: apply_work.any and node_plan is defined

- name: Bring the etcd of its own in line
  import_playbook: etcd.yaml
  when: apply_work.etcd
  skip_reason: it has nothing to change

- name: Renew the certificates
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  tasks:
    - import_role: { name: certificates }
      when: apply_work.certificates
      skip_reason: none is due

- name: Upgrade the members
  import_playbook: upgrade-cluster.yaml
  vars: { prepare_apply: true }
  when: apply_work.upgrade
  skip_reason: no member needs an upgrade

- name: Bring the members in line
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  tasks:
    - import_role: { name: cluster, tasks_from: observe }
      when: apply_work.upgrade
    - when: apply_work.members and node_is_member
      block:
        - import_role: { name: containerd }
          when: node_plan.containerd is not none
        - import_role: { name: kubernetes }
        - import_role: { name: pod_network }
        # The OS, the kubelet and the control plane, a few hosts at a time.
        - import_role: { name: reconfigure }
        - import_role: { name: node_ready }
    # kubeadm's ConfigMaps, and kube-proxy.
    - import_role: { name: reconfigure, tasks_from: cluster }
    - import_role: { name: node_patch, tasks_from: finish }
      when: apply_work.patch

- name: Create the cluster, or its pod network
  import_playbook: create-cluster.yaml
  when: apply_work.create
  skip_reason: the cluster exists

- name: Add the new nodes
  import_playbook: add-node.yaml
  when: apply_work.join
  skip_reason: no node is left to add

- name: Bring the endpoint, the backups and the add-ons in line
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  tasks:
    - when: apply_work.any
      block:
        - import_role: { name: endpoint }
          when: apply_work.endpoint
          skip_reason: it is as declared
        - import_role: { name: backup, tasks_from: timer }
          when: apply_work.backup
          skip_reason: they are as declared
        - import_role: { name: addons }
          vars: { addons_purpose: apply }
          when: apply_work.addons
          skip_reason: they are as declared

- name: Check that no difference is left
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  vars:
    cluster_must_exist: false
    prepare_apply: true
    plan_purpose: verify
  tasks:
    - when: apply_work.any
      block:
        - import_role: { name: cluster, tasks_from: plan }
        - import_role: { name: cluster, tasks_from: report }
