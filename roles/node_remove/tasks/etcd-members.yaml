# Sets remove_members: [{name, healthy}], with "id" too under kubeadm. Empty if no member is to leave.
- name: Take the servers of k3s or k8e for the members
  vars:
    remove_servers: '{{ selectattr cluster_nodes "control_plane" }}'
  set_fact:
    remove_members: >-
      {{ expr "dict(remove_servers | map(attribute='name') | zip(remove_servers | map(attribute='ready'))) | dict2items(key_name='name', value_name='healthy')
               if remove_from_etcd and kubernetes_distribution != 'kubeadm' else []" }}

- name: Ask kubeadm's etcd
  when: remove_from_etcd and kubernetes_distribution == 'kubeadm'
  skip_reason: no member of etcd is to leave
  delegate_to: "{{ cluster_delegate }}"
  check_mode: false
  block:
    - name: List the members
      command:
        argv: '{{ flatten (list remove_etcd_client "--server=https://127.0.0.1:2379" "create" "--raw=/v3/cluster/member/list" "--filename=-") }}'
        stdin: "{}"
      register: remove_listed
      changed_when: false

    # A member that never started has no name and no URL for clients.
    - name: Ask each member for its health
      command:
        argv: '{{ flatten (list remove_etcd_client (concat "--server=" item.clientURLs.[0]) "get" "--raw=/health") }}'
      loop: '{{ get (from_json remove_listed.stdout) "members" }}'
      loop_control: { label: "{{ item.peerURLs.[0] }}" }
      when: item.clientURLs is defined
      register: remove_health
      changed_when: false
      failed_when: false

    - name: Record the members
      set_fact:
        remove_members: '{{ from_yaml (lookup "template" "members.yaml.hbs") }}'
