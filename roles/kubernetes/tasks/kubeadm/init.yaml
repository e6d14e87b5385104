- import_tasks: begin.yaml

- name: Write the configuration of the cluster
  template: { src: kubeadm/init.yaml.hbs, dest: /etc/kubernetes/tsplay-init.yaml, mode: "0600" }

- name: Give the API server its files
  when: node_plan.kubeadm.api_files | length > 0
  skip_reason: it needs none
  block:
    - name: Create the directory for the API server's files
      file: { path: "{{ dirname (get (first node_plan.kubeadm.api_files) 'path') }}", state: directory, mode: "0700" }

    - name: Write the API server's files
      copy: { dest: "{{ item.path }}", content: "{{ item.content }}", mode: "0600" }
      loop: "{{ node_plan.kubeadm.api_files }}"
      loop_control: { label: "{{ item.path }}" }
      diff: false

# One command, so that a finished cluster never keeps the marker that would have it reset.
- name: Run kubeadm init
  shell:
    cmd: >-
      kubeadm init --config=/etc/kubernetes/tsplay-init.yaml --skip-token-print </dev/null &&
      {{#if node_plan.applied.cluster}}cat | kubectl --kubeconfig={{ quote cluster_distribution.admin_kubeconfig }} --cache-dir=/dev/null
      create configmap tsplay-applied --namespace=kube-system --from-file=applied=/dev/stdin &&{{/if}}
      rm {{ quote node_paths.join_marker }}
    stdin: "{{ node_plan.applied.cluster }}"
