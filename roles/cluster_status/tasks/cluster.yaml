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
    heard: '{{ expr "cluster_answers.results | selectattr(''rc'', ''defined'') | list" }}'
    answered: '{{ selectattr heard "rc" "eq" 0 }}'
    without_cluster: '{{ map (selectattr heard "rc" "eq" 3) attribute="item" }}'
  block:
    # Unknown is not empty: going on would treat live nodes as new ones.
    - name: Stop if the cluster cannot be asked
      assert:
        that: answered | length > 0 or without_cluster == cluster_control_plane_hosts
        fail_msg: |-
          The status of the cluster is unknown, so nothing was changed. No control-plane host could answer:
          {{#each cluster_answers.results as |answer|}}
          - {{ answer.item }}: {{ expr "'it holds no cluster' if answer.item in without_cluster else
            answer.stderr | default('') | trim | split('\n') | last or answer.msg | default('no answer')" }}
          {{/each}}
          Bring the API server back, then run this again.
        quiet: true

    - name: Stop if there is no cluster
      assert:
        that: answered | length > 0 or not cluster_must_exist | bool
        fail_msg: >-
          There is no cluster on {{ join cluster_control_plane_hosts ", " }}.
          Create one with playbooks/create-cluster.yaml.
        quiet: true

    - name: Record the status of the cluster
      vars:
        status: '{{ expr "answered[0].stdout | from_json if answered else {}" }}'
        settings: >-
          {{ expr "(status.settings or {}).get('items', []) | map(attribute='data') | list | combine if status else {}" }}
        kubeadm: >-
          {{ expr "settings.get('ClusterConfiguration', '{}') | from_yaml" }}
        # An admin's kubeconfig may point at the host's own loopback, which is of no use to other hosts.
        control_plane_address: >-
          {{ expr "status.nodes | selectattr('control_plane') | sort(attribute='ready', reverse=true)
                   | map(attribute='addresses') | flatten | first | default('127.0.0.1')
                   | regex_replace('^(.*:.*)$', '[\\1]')" }}
        server: >-
          {{ expr "status.server | regex_replace('^https://|/$', '')
                   | regex_replace('^(127[.]0[.]0[.]1|localhost|.::1.)(?=:)', control_plane_address)" }}
      set_fact:
        cluster_exists: '{{ expr "answered | length > 0" }}'
        cluster_delegate: "{{#if status}}{{ answered.[0].item }}{{/if}}"
        cluster_kubectl: '{{ expr "status.kubectl.split() if status else []" }}'
        cluster_version: >-
          {{ expr "status.version.gitVersion | regex_replace('^v', '') if status else ''" }}
        cluster_endpoint: "{{#if status}}{{ server }}{{/if}}"
        cluster_control_plane_endpoint: '{{ default kubeadm.controlPlaneEndpoint "" }}'
        cluster_image_repository: '{{ default kubeadm.imageRepository "" }}'
        cluster_cgroup_driver: >-
          {{ expr "(settings.get('kubelet', '{}') | from_yaml).get('cgroupDriver', 'systemd')" }}
        cluster_ca: "{{#if status}}{{ b64decode status.ca }}{{/if}}"
        cluster_ca_hash: '{{#if status}}sha256:{{ get (x509 (b64decode status.ca)) "spki_sha256" }}{{/if}}'
        cluster_nodes: "{{ default status.nodes (list) }}"
        cluster_clock_offset: >-
          {{ expr "status.now - '%s' | strftime | int if status else 0" }}
