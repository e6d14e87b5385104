- name: Write the join configuration
  template: { src: join.yaml.hbs, dest: "{{ kubeadm_join_config }}", mode: "0600" }
  diff: false

- name: Run kubeadm join
  command:
    argv: [kubeadm, join, "--config={{ kubeadm_join_config }}"]
