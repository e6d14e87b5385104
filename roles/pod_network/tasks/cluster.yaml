- name: Declare the built-in pod network
  when: node_plan.pod_network.may_declare != ''
  skip_reason: "{{#if cluster_pod_network}}the cluster has it{{else}}the cluster has, or is to have, another{{/if}}"
  run_once: true
  delegate_to: "{{ cluster_delegate }}"
  block:
    - name: Look for another pod network
      find: { paths: "{{ node_plan.containerd.settings.cni_conf_dir }}" }
      register: pod_network_configs

    - name: Record the network in the cluster
      when: pod_network_configs.matched == 0
      skip_reason: the cluster already has a pod network
      block:
        - name: Let the nodes see each other
          command:
            argv: '{{ flatten (list cluster_kubectl "apply" "--server-side" "--validate=false" "--filename=-") }}'
            stdin: '{{ lookup "template" "cluster.yaml.hbs" }}'

        - name: Note the network
          set_fact:
            cluster_pod_network: "{{ node_plan.pod_network.may_declare }}"

- name: Apply the manifest of the pod network
  when: node_plan.pod_network.manifest != ''
  skip_reason: pod_network_manifest is not set
  run_once: true
  delegate_to: "{{ cluster_delegate }}"
  block:
    - import_tasks: compare.yaml

    # A manifest that brings its own resource types needs a second pass.
    - name: Apply the manifest
      command:
        argv: '{{ flatten (list cluster_kubectl "apply" pod_network_options) }}'
        stdin: "{{ pod_network_text }}"
      when: pod_network_difference.rc != 0
      skip_reason: the cluster has all of it
      register: pod_network_applied
      until: pod_network_applied.rc == 0
      retries: 2
      delay: 5
