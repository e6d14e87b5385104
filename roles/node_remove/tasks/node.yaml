# The node is deleted last, so a run that is cut off can be repeated under the same name.
- name: Read who the host signs in as
  command:
    argv: [sed, -n, "/BEGIN CERTIFICATE/,/END CERTIFICATE/p", "{{ item }}"]
  loop: ["{{ cluster_paths.ca }}", "{{ cluster_paths.kubelet_cert }}"]
  delegate_to: "{{ default remove_target.host cluster_delegate true }}"
  when: remove_target.name in remove_reachable
  skip_reason: "{{ remove_target.name }} is not to be reset"
  register: remove_certificates
  changed_when: false
  failed_when: false

- name: Remove the node
  vars:
    remove_ca: '{{ default remove_certificates.results.[0].stdout "" }}'
    remove_kubelet_cert: '{{ default remove_certificates.results.[1].stdout "" }}'
    remove_is_another_node: >-
      {{ expr "remove_ca != '' and 'sha256:' ~ (remove_ca | x509).spki_sha256 != cluster_ca_hash
               or remove_kubelet_cert != '' and remove_target.name not in (remove_kubelet_cert | x509).subject | regex_findall('system:node:([a-z0-9.-]+)')" }}
    remove_member: '{{ selectattr remove_members "name" "eq" remove_target.name }}'
  block:
    - name: Move the node's pods elsewhere
      import_role: { name: node_drain }
      vars:
        drain_node: "{{ remove_target.name }}"
        drain_waits: '{{ expr "remove_target.ready and remove_kubelet_cert != '''' and not remove_is_another_node" }}'

    - name: Take the node out of kubeadm's etcd
      command:
        argv: '{{ flatten (list remove_etcd_client "--server=https://127.0.0.1:2379" "create" "--raw=/v3/cluster/member/remove" "--filename=-") }}'
        stdin: "{{ to_json (dict ID=remove_member.[0].id) }}"
      delegate_to: "{{ cluster_delegate }}"
      when: remove_member | length > 0 and kubernetes_distribution == 'kubeadm'
      skip_reason: it is not a member
      register: remove_left
      until: remove_left.rc == 0 or 'NotFound' in remove_left.stderr
      failed_when: remove_left.rc != 0 and 'NotFound' not in remove_left.stderr
      retries: 5
      delay: 5

    # Before the reset, while the member still counts towards the quorum that its removal needs.
    - name: Take the node out of the etcd of k3s or k8e
      when: remove_member | length > 0 and kubernetes_distribution != 'kubeadm'
      skip_reason: it is not a member
      delegate_to: "{{ cluster_delegate }}"
      block:
        - name: Ask for the member's removal
          command:
            argv: '{{ flatten (list cluster_kubectl "annotate" "node" remove_target.name "--overwrite" (concat remove_etcd_annotation "/remove=true")) }}'

        - name: Wait until the member has left
          command:
            argv: '{{ flatten (list cluster_kubectl "get" "node" remove_target.name "--output=jsonpath={.metadata.annotations}") }}'
          register: remove_annotations
          until: (remove_etcd_annotation ~ '/removed-node-name') in remove_annotations.stdout
          retries: 60
          delay: 2
          changed_when: false

    - name: Reset {{ remove_target.name }}
      script: reset.sh
      environment:
        PATH: "{{ node_path }}"
        DISTRIBUTION: "{{ kubernetes_distribution }}"
        CONFIG_DIR: "{{ dirname cluster_paths.admin_kubeconfig }}"
        DATA_DIR: "{{ dirname (dirname cluster_paths.control_plane_state) }}"
        ETCD_DIR: '{{#if remove_target.control_plane}}{{ default cluster_configuration.etcd.local.dataDir "" }}{{/if}}'
      delegate_to: "{{ default remove_target.host cluster_delegate true }}"
      when: remove_target.name in remove_reachable and not remove_is_another_node
      skip_reason: "{{ remove_target.name }} is not to be reset"
      register: remove_reset

    - name: Say that the host was not reset
      warn:
        msg: >-
          {{#if remove_is_another_node}}{{ remove_target.host }} is no longer the node {{ remove_target.name }} of this cluster, so it was left alone.
          {{~else}}{{ remove_target.name }} was not reset. Wipe it before it starts again, or its kubelet will register anew.{{/if}}
      when: remove_reset is skipped
      skip_reason: it was reset

    - name: Delete the node {{ remove_target.name }}
      command:
        argv: '{{ flatten (list cluster_kubectl "delete" "node" remove_target.name "--ignore-not-found") }}'
      delegate_to: "{{ cluster_delegate }}"
