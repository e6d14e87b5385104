# The node is deleted last, so a run that is cut off can be repeated under the same name.
- name: Read who the host signs in as
  command:
    argv: [sed, -n, "/BEGIN CERTIFICATE/,/END CERTIFICATE/p", "{{ item }}"]
  loop: ["{{ cluster_paths.ca }}", "{{ cluster_paths.kubelet_cert }}"]
  delegate_to: "{{ default target.host cluster_delegate true }}"
  when: target.name in remove_reachable
  skip_reason: "{{ target.name }} is not to be reset"
  register: remove_certificates
  changed_when: false
  failed_when: false

- name: Remove the node
  vars:
    ca: '{{ default remove_certificates.results.[0].stdout "" }}'
    kubelet_cert: '{{ default remove_certificates.results.[1].stdout "" }}'
    is_another_node: >-
      {{ expr "ca != '' and 'sha256:' ~ (ca | x509).spki_sha256 != cluster_ca_hash
               or kubelet_cert != '' and target.name not in (kubelet_cert | x509).subject | regex_findall('system:node:([a-z0-9.-]+)')" }}
    member: '{{ selectattr remove_members "name" "eq" target.name }}'
  block:
    - name: Move the node's pods elsewhere
      import_role: { name: node_drain }
      vars:
        drain_node: "{{ target.name }}"
        drain_waits: '{{ expr "target.ready and kubelet_cert != '''' and not is_another_node" }}'

    - name: Take the node out of kubeadm's etcd
      command:
        argv: '{{ flatten (list remove_etcd_client "--server=https://127.0.0.1:2379" "create" "--raw=/v3/cluster/member/remove" "--filename=-") }}'
        stdin: "{{ to_json (dict ID=member.[0].id) }}"
      delegate_to: "{{ cluster_delegate }}"
      when: member | length > 0 and kubernetes_distribution == 'kubeadm'
      skip_reason: it is not a member
      register: remove_left
      until: remove_left.rc == 0 or 'member not found' in remove_left.stderr
      failed_when: remove_left.rc != 0 and 'member not found' not in remove_left.stderr
      retries: 5
      delay: 5

    # Before the reset, while the member still counts towards the quorum that its removal needs.
    - name: Take the node out of the etcd of k3s or k8e
      when: member | length > 0 and kubernetes_distribution != 'kubeadm'
      skip_reason: it is not a member
      delegate_to: "{{ cluster_delegate }}"
      block:
        - name: Ask for the member's removal
          command:
            argv: '{{ flatten (list cluster_kubectl "annotate" "node" target.name "--overwrite" (concat remove_etcd_annotation "/remove=true")) }}'

        - name: Wait until the member has left
          command:
            argv: '{{ flatten (list cluster_kubectl "get" "node" target.name "--output=jsonpath={.metadata.annotations}") }}'
          register: remove_annotations
          until: (remove_etcd_annotation ~ '/removed-node-name') in remove_annotations.stdout
          retries: 60
          delay: 2
          changed_when: false

    - name: Reset the host
      script: reset.sh
      environment:
        PATH: "{{ node_path }}"
        DISTRIBUTION: "{{ kubernetes_distribution }}"
        CONFIG_DIR: "{{ dirname cluster_paths.admin_kubeconfig }}"
        DATA_DIR: "{{ dirname (dirname cluster_paths.control_plane_state) }}"
        ETCD_DIR: '{{#if target.control_plane}}{{ default cluster_configuration.etcd.local.dataDir "" }}{{/if}}'
      delegate_to: "{{ default target.host cluster_delegate true }}"
      when: target.name in remove_reachable and not is_another_node
      skip_reason: "{{ target.name }} is not to be reset"
      register: remove_reset

    - name: Say that the host was not reset
      warn:
        msg: >-
          {{#if is_another_node}}{{ target.host }} is no longer the node {{ target.name }} of this cluster, so it was left alone.
          {{~else}}{{ target.name }} was not reset. Wipe it before it starts again, or its kubelet will register anew.{{/if}}
      when: remove_reset is skipped
      skip_reason: it was reset

    - name: Delete the node
      command:
        argv: '{{ flatten (list cluster_kubectl "delete" "node" target.name "--ignore-not-found") }}'
      delegate_to: "{{ cluster_delegate }}"
