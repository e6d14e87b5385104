- name: Create the directory for the marker
  file: { path: "{{ dirname node_join_marker }}", state: directory }

# k3s finishes a cut-off join by itself when it starts again, so nothing is reset.
- name: Note that a join has begun
  copy: { dest: "{{ node_join_marker }}", content: "version: 1\n", mode: "0644" }

- name: Write config.yaml
  copy:
    dest: "{{ k3s_config_dir }}/config.yaml"
    content: "# Written by tsplay when the node joined.\n{{ to_nice_yaml k3s_node_config }}"
    mode: "0600"
    backup: true

- name: Write the unit
  template: { src: unit.service.hbs, dest: "/etc/systemd/system/{{ k3s_unit_name }}.service", mode: "0644" }

- name: Enable the service
  systemd: { name: "{{ k3s_unit_name }}", enabled: true, daemon_reload: true }

- name: Start the node
  block:
    # A server needs the cluster's own token, which also decrypts the cluster's keys. An agent gets a short-lived one.
    - name: Get a token
      command:
        argv: >-
          {{ expr "['cat', k3s_data_dir ~ '/server/token'] if node_is_control_plane
                   else [kubernetes_distribution, 'token', 'create', '--ttl=15m', '--description=tsplay: join ' ~ node_name]" }}
      delegate_to: "{{ cluster_delegate }}"
      when: cluster_exists
      skip_reason: the first server makes up its own
      register: k3s_token
      no_log: true

    - name: Write the token
      copy: { dest: "{{ k3s_token_file }}", content: "{{ trim k3s_token.stdout }}\n", mode: "0600" }
      when: cluster_exists
      skip_reason: the first server makes up its own
      no_log: true

    - name: Start the service
      script: restart.sh

    - name: Wait until the server has registered
      command:
        argv: '{{ flatten (list k3s_binary "kubectl" (concat "--kubeconfig=" cluster_paths.admin_kubeconfig) "get" "node" node_name) }}'
      when: node_is_control_plane
      skip_reason: "{{ node_name }} is an agent"
      register: k3s_registered
      until: k3s_registered.rc == 0
      retries: '{{ expr "k3s_timeout | int // 2" }}'
      delay: 2
      changed_when: false
  always:
    # By its id, which is no secret. The agent signs in with its certificate from now on.
    - name: Delete the agent's token
      command:
        argv: ["{{ kubernetes_distribution }}", token, delete, '{{ regex_replace (trim k3s_token.stdout) "^.*::|[.].*$" "" }}']
      delegate_to: "{{ cluster_delegate }}"
      when: not node_is_control_plane and k3s_token.rc | default(1) == 0
      skip_reason: none was made

- name: Note that the join is finished
  file: { path: "{{ node_join_marker }}", state: absent }
