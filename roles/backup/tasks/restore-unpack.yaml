# Leaves the member's new data in a folder of its own, and the running cluster as it is.
- name: Clear away what an interrupted restore left
  file: { path: "{{ item }}", state: absent }
  loop: ["{{ restore.paths.work }}", "{{ restore.paths.programs }}", "{{ restore_self.environment.UNPACKED }}"]

- name: Create the folders to unpack in
  file: { path: "{{ item }}", state: directory, mode: "0700" }
  loop: ["{{ restore.paths.work }}", "{{ restore.paths.programs }}", "{{ restore_self.environment.DATA_DIR }}"]

- name: Unpack the backup
  block:
    - name: Send etcd's release
      copy: { src: "{{ artifact_root }}/{{ restore_self.release }}", dest: "{{ restore.paths.work }}/etcd.tar.gz", mode: "0600" }

    - name: Send the backup
      copy: { src: "{{ restore.file }}", dest: "{{ restore.paths.work }}/backup.tar.gz", mode: "0600" }
      diff: false

    - name: Open both
      shell:
        cmd: >-
          tar -xzf etcd.tar.gz -C {{ quote restore.paths.programs }} --strip-components=1 --no-same-owner --wildcards {{ quote (concat "*/" restore.tool) }} &&
          tar -xzf backup.tar.gz --no-same-owner && sha256sum --quiet -c SHA256SUMS && rm etcd.tar.gz backup.tar.gz
        chdir: "{{ restore.paths.work }}"

    - name: Make the member's data from the snapshot
      command: { argv: "{{ restore_self.command }}" }
  always:
    - name: Delete the snapshot and etcd's program
      file: { path: "{{ item }}", state: absent }
      loop: ["{{ restore.paths.work }}/snapshot.db", "{{ restore.paths.programs }}"]
