# The one preparation of every pipeline and distribution. Nothing changes on a host before configure_os.
- name: Read the status of the cluster and of each host
  import_role: { name: cluster_status }

- name: Leave out hosts that are not members
  when: prepare_members_only | bool and not node_is_member
  skip_reason: "{{#if node_is_member}}{{ node_name }} is a member{{else}}this playbook prepares new nodes too{{/if}}"
  block:
    - name: Say that the host is left out
      debug:
        msg: "{{ node_name }} is not a member of the cluster, so it is left alone. playbooks/add-node.yaml adds it."
    - name: End the play for the host
      meta: end_host

- name: Read the declared registries
  import_role: { name: registries }

- name: Check the inventory and the hosts
  import_role: { name: preflight }

- name: Compare the cluster's settings with the inventory
  import_role: { name: cluster_settings }

- name: See what containerd is running
  import_role: { name: containerd, tasks_from: inspect }
  when: kubernetes_distribution == 'kubeadm'

- name: Get the binaries on the controller
  import_role: { name: artifacts }
  vars:
    artifacts: >-
      {{ expr "(prepare_kubeadm_artifacts if kubernetes_distribution == 'kubeadm' else prepare_k3s_artifacts)
               + prepare_extra_artifacts" }}

- name: Configure the OS of new nodes
  import_role: { name: configure_os }
  when: not node_is_member and not skip_configure_os | bool
  skip_reason: >-
    {{#if node_is_member}}{{ node_name }} is already a member of the cluster{{else}}skip_configure_os is set{{/if}}

- name: Configure containerd on every node
  import_role: { name: containerd }
  when: kubernetes_distribution == 'kubeadm'

- name: Configure the containerd inside k3s or k8e on every node
  import_role: { name: k3s, tasks_from: settings }
  when: kubernetes_distribution != 'kubeadm'
