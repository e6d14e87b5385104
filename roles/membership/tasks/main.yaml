# Turns prepared hosts into members, for create-cluster and add-node alike.
- name: Install the Kubernetes binaries
  import_role: { name: kubernetes_binaries }
  when: kubernetes_distribution == 'kubeadm'

- name: Install k3s or k8e
  import_role: { name: k3s, tasks_from: binary }
  when: kubernetes_distribution != 'kubeadm' and not node_is_member

- name: Make the control-plane hosts clients of an external etcd
  when: node_is_control_plane and membership_external_etcd and (membership_renews_etcd_client if node_is_member else not ansible_check_mode)
  skip_reason: the host needs no certificate for etcd
  block:
    - name: Give the host its certificate for etcd
      include_role: { name: etcd_client }

    - name: Point out members of etcd that the API servers do not know
      warn:
        msg: >-
          The members of etcd are {{ join etcd_endpoints ", " }}, but the cluster was created for
          {{ join cluster_configuration.etcd.external.endpoints ", " }}. Change etcd.external.endpoints in the ConfigMap
          kube-system/kubeadm-config, and --etcd-servers in {{ cluster_paths.control_plane_state }} on each control-plane host.
      when: cluster_exists and etcd_endpoints | symmetric_difference(cluster_configuration.etcd.external.endpoints) | length > 0
      skip_reason: the cluster knows them all

- name: Note whether the cluster is new
  set_fact:
    cluster_is_new: "{{ not cluster_exists }}"

- name: Say that the cluster would be created
  when: cluster_is_new and ansible_check_mode
  skip_reason: "{{#if cluster_is_new}}this is not a check{{else}}the cluster exists{{/if}}"
  block:
    - name: Say what the host would do
      debug:
        msg: "{{ node_name }} would {{#if (eq inventory_hostname membership_founder)}}create{{else}}join{{/if}} the cluster as {{ node_ip }}"
      changed_when: true
    - name: End the check, since there is no cluster to ask
      meta: end_host

- name: Create the cluster
  when: cluster_is_new
  skip_reason: the cluster exists
  any_errors_fatal: true
  block:
    - name: Start the control plane on its first host
      when: inventory_hostname == membership_founder
      skip_reason: "{{ membership_founder }} creates the cluster"
      include_role:
        name: '{{ ternary (eq kubernetes_distribution "kubeadm") "kubeadm_init" "k3s" }}'

    - name: Read the status of the new cluster
      import_role: { name: cluster_status }

- name: Apply the pod network to the cluster
  import_role: { name: pod_network, tasks_from: cluster }
  when: not cluster_must_exist | bool
  skip_reason: that is create-cluster's job

- name: Join with kubeadm
  import_role: { name: kubeadm_join }
  when: kubernetes_distribution == 'kubeadm'

- name: Join with k3s or k8e
  import_role: { name: k3s }
  when: kubernetes_distribution != 'kubeadm'

- name: Run the built-in pod network on each node
  import_role: { name: pod_network }
  when: cluster_pod_network != '' and (node_is_member or not ansible_check_mode)
  skip_reason: "{{#if cluster_pod_network}}this is a check{{else}}the cluster has another pod network{{/if}}"
