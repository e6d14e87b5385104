- name: Create the control plane
  environment:
    PATH: "{{ node_path }}"
  block:
    - import_role: { name: kubeadm_join, tasks_from: begin }

    - name: Write the configuration of the cluster
      template: { src: init.yaml.hbs, dest: "{{ kubeadm_init_config }}", mode: "0600" }

    # One command, so that a finished cluster never keeps the marker that would have it reset.
    # Each host that joins gets a token of its own, so the one that kubeadm makes here expires at once.
    - name: Run kubeadm init
      shell: >-
        kubeadm init --config={{ quote kubeadm_init_config }} --skip-token-print && rm {{ quote node_join_marker }}
