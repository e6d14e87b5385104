- name: Check that the inventory describes a cluster
  assert:
    that:
      - kubernetes_distribution in cluster_distributions | list
      - cluster_control_plane_hosts | length > 0
    fail_msg: >-
      {{#if cluster_control_plane_hosts}}kubernetes_distribution is {{ to_json kubernetes_distribution }}.
      Use kubeadm, k3s or k8e.{{else}}The inventory has no host in the group kube_control_plane.{{/if}}
    quiet: true
  any_errors_fatal: true

- name: Ask the first control-plane host that answers
  script: ask-cluster.sh
  environment:
    PATH: "{{ node_path }}"
    KUBECTL: "{{ cluster_paths.kubectl }}"
    ADMIN_KUBECONFIG: "{{ cluster_paths.admin_kubeconfig }}"
    CLUSTER_STATE: "{{ cluster_paths.control_plane_state }}"
    OTHER_STATE: '{{ join (map cluster_other_distributions attribute="control_plane_state") " " }}'
    JOIN_MARKER: "{{ node_join_marker }}"
    API_TIMEOUT: "{{ kubernetes_api_timeout }}"
  loop: "{{ cluster_control_plane_hosts }}"
  loop_control:
    break_when: cluster_answers.rc | default(1) == 0
  delegate_to: "{{ item }}"
  run_once: true
  register: cluster_answers
  ignore_unreachable: true
  check_mode: false
  changed_when: false
  failed_when: false

- name: Take in the answer
  run_once: true
  vars:
    cluster_heard: '{{ expr "cluster_answers.results | selectattr(''rc'', ''defined'') | list" }}'
    cluster_answered: '{{ selectattr cluster_heard "rc" "eq" 0 }}'
    cluster_absent_on: '{{ map (selectattr cluster_heard "rc" "eq" 3) attribute="item" }}'
  block:
    # Unknown is not empty: going on would treat live nodes as new ones.
    - name: Stop if the cluster cannot be asked
      assert:
        that: cluster_answered | length > 0 or cluster_absent_on == cluster_control_plane_hosts
        fail_msg: |-
          The status of the cluster is unknown, so nothing was changed. No control-plane host could answer:
          {{#each cluster_answers.results as |answer|}}
          - {{ answer.item }}: {{ expr "'it holds no cluster' if answer.item in cluster_absent_on else
            answer.stderr | default('') | trim | split('\n') | last or answer.msg | default('no answer')" }}
          {{/each}}
          Bring the API server back, then run this again.
        quiet: true

    - name: Stop if there is no cluster
      assert:
        that: cluster_answered | length > 0 or not cluster_must_exist | bool
        fail_msg: >-
          There is no cluster on {{ join cluster_control_plane_hosts ", " }}.
          Create one with playbooks/create-cluster.yaml.
        quiet: true

    - name: Record the status of the cluster
      vars:
        cluster_status: '{{ expr "cluster_answered[0].stdout | from_json if cluster_answered else {}" }}'
        cluster_settings: >-
          {{ expr "(cluster_status.settings or {}).get('items', []) | map(attribute='data') | list | combine if cluster_status else {}" }}
        cluster_kubeadm: >-
          {{ expr "cluster_settings.get('ClusterConfiguration', '{}') | from_yaml" }}
        cluster_kubelet: >-
          {{ expr "cluster_settings.get('kubelet', '{}') | from_yaml" }}
        # An admin's kubeconfig may point at the host's own loopback, which is of no use to other hosts.
        cluster_address: >-
          {{ expr "cluster_status.nodes | selectattr('control_plane') | sort(attribute='ready', reverse=true)
                   | map(attribute='addresses') | flatten | first | default('127.0.0.1')
                   | regex_replace('^(.*:.*)$', '[\\1]')" }}
        cluster_server: >-
          {{ expr "cluster_status.server | regex_replace('^https://|/$', '')
                   | regex_replace('^(127[.]0[.]0[.]1|localhost|.::1.)(?=:)', cluster_address)" }}
      set_fact:
        cluster_exists: '{{ expr "cluster_answered | length > 0" }}'
        cluster_delegate: "{{#if cluster_status}}{{ cluster_answered.[0].item }}{{/if}}"
        cluster_kubectl: '{{ expr "cluster_status.kubectl.split() if cluster_status else []" }}'
        cluster_version: >-
          {{ expr "cluster_status.version.gitVersion | regex_replace('^v', '') if cluster_status else ''" }}
        cluster_endpoint: "{{#if cluster_status}}{{ cluster_server }}{{/if}}"
        cluster_control_plane_endpoint: '{{ default cluster_kubeadm.controlPlaneEndpoint "" }}'
        cluster_configuration: "{{ cluster_kubeadm }}"
        cluster_pod_network: '{{ default cluster_settings.builtinPodSubnet "" }}'
        cluster_image_repository: '{{ default cluster_kubeadm.imageRepository "" }}'
        cluster_kubelet_configuration: "{{ cluster_kubelet }}"
        cluster_cgroup_driver: '{{ default cluster_kubelet.cgroupDriver "systemd" }}'
        cluster_ca: "{{#if cluster_status}}{{ b64decode cluster_status.ca }}{{/if}}"
        cluster_ca_hash: '{{#if cluster_status}}sha256:{{ get (x509 (b64decode cluster_status.ca)) "spki_sha256" }}{{/if}}'
        cluster_nodes: "{{ default cluster_status.nodes (list) }}"
        cluster_clock_offset: >-
          {{ expr "cluster_status.now - '%s' | strftime | int if cluster_status else 0" }}
