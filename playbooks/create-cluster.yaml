# Makes a cluster of blank hosts. Run again with more hosts, it adds them and leaves the members running.
- name: Set up an etcd of its own, if the cluster is to have one
  import_playbook: etcd.yaml
  when: etcd_external | bool
  skip_reason: etcd_external is not set

- name: Create the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  vars:
    cluster_must_exist: false
  tasks:
    # Observes, checks and plans. It changes nothing.
    - import_role: { name: cluster }
    - import_role: { name: addons, tasks_from: compare }
    - import_role: { name: artifacts }
      vars: { artifacts: "{{ node_plan.artifacts }}" }
    - import_role: { name: configure_os }
      when: node_plan.os.due
      skip_reason: "{{ node_plan.os.skip_reason }}"
    # On every node, whatever version is installed.
    - import_role: { name: containerd }
      when: node_plan.containerd is not none
      skip_reason: "{{ cluster_distribution.name }} brings its own"
    - import_role: { name: kubernetes }
    # The first control-plane host starts the cluster. The others join it one at a time, then the workers together.
    - import_role: { name: join, tasks_from: init }
    - import_role: { name: join }
    - import_role: { name: pod_network }
    - import_role: { name: cluster, tasks_from: kubeconfig }
    - import_role: { name: addons }
    - import_role: { name: node_ready }
