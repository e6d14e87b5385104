- name: Write the join configuration
  template: { src: join.yaml.hbs, dest: "{{ kubeadm_join_config }}", mode: "0600" }
  diff: false

# A control-plane host that keeps its marker is reset by the next run, so it loses it in the same command.
- name: Run kubeadm join
  shell: >-
    kubeadm join --config={{ quote kubeadm_join_config }}{{#if node_is_control_plane}} && rm {{ quote node_join_marker }}{{/if}}
