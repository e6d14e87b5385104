# Last, so that a value which a node rejects never reaches those that join or are upgraded later.
- name: Change the cluster's own configuration
  when: apply_work.shared or apply_work.proxy
  skip_reason: it is as declared
  any_errors_fatal: true
  block:
    - name: Read the cluster again
      import_role: { name: cluster, tasks_from: cluster }

    - name: Change it on one control-plane host
      run_once: true
      delegate_to: "{{ cluster_delegate }}"
      block:
        - name: Bring kubeadm's ConfigMaps in line
          cluster_share:

        - import_tasks: proxy.yaml
          when: apply_work.proxy
          skip_reason: kube-proxy runs what is declared
