# Takes "removal". containerd, the binaries, the OS settings, backups and local volumes stay.
- name: Make the host forget its cluster
  environment:
    PATH: "{{ node_paths.programs }}"
  block:
    - import_role: { name: backup, tasks_from: timer-remove }

    - name: Run the distribution's steps
      include_role: { name: kubernetes, tasks_from: "{{ cluster_distribution.steps }}/reset" }

    - import_tasks: interfaces.yaml

    - name: Delete the markers
      file: { path: "{{ item }}", state: absent }
      loop: ["{{ node_paths.join_marker }}", "{{ node_paths.upgrade_marker }}", "{{ node_paths.patch_marker }}"]
