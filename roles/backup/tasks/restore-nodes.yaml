# Brings the backup's Nodes and the hosts together, so that add-node.yaml finds only members and blank hosts.
- name: Settle the Nodes
  any_errors_fatal: true
  block:
    - name: Talk to the restored cluster
      run_once: true
      delegate_to: "{{ restore.first }}"
      environment: { PATH: "{{ node_paths.programs }}" }
      block:
        - name: Wait until the cluster answers at its endpoint
          command: { argv: '{{ flatten (list cluster_kubectl "get" "--raw" "/readyz") }}' }
          register: restore_answer
          until: restore_answer.rc == 0
          retries: '{{ expr "restore.timeout // 3" }}'
          delay: 3
          changed_when: false

        - name: Delete the Nodes whose hosts are gone or join anew
          command: { argv: '{{ flatten (list cluster_kubectl "delete" "node" "--ignore-not-found" "--wait=false" restore.deleted) }}' }
          when: restore.deleted | length > 0
          skip_reason: there are none

    - name: Wait until the Node has the new host's address
      command:
        argv: '{{ flatten (list cluster_kubectl "get" "node" node_name "--output=jsonpath={.status.addresses[*].address}") }}'
      environment: { PATH: "{{ node_paths.programs }}" }
      when: restore_self.part == 'founds'
      skip_reason: the host is the same
      register: restore_address
      until: node_ip in restore_address.stdout.split()
      retries: '{{ expr "restore.timeout // 3" }}'
      delay: 3
      changed_when: false

- name: Reset a worker that the backup does not fit
  import_tasks: restore-reset.yaml
  when: restore_self.part == 'joins' and restore_self.holds_something and not restore_self.control_plane
  skip_reason: it needs no reset

- name: Note that the restore is finished
  file: { path: "{{ item }}", state: absent }
  loop: ["{{ restore.paths.work }}", "{{ restore.paths.marker }}"]
  when: restore_self.control_plane
  skip_reason: it is a worker

- import_role: { name: cluster, tasks_from: cluster }

- name: Bring a worker back
  when: restore_self.part == 'stays'
  skip_reason: it is no worker from before
  block:
    # The control plane may have other addresses now.
    - import_role: { name: cluster, tasks_from: host }
    - import_role: { name: kubernetes, tasks_from: configure }

    # Its caches are from after the backup.
    - name: Restart the kubelet
      systemd: { name: kubelet, state: restarted }

- import_tasks: restore-ready.yaml
  when: restore_self.part in ['restores', 'stays']
  skip_reason: the node is new
