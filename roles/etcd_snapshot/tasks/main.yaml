# Saves a snapshot on one member. Sets etcd_snapshot: {host, path}.
- name: Save a snapshot
  run_once: true
  block:
    - name: Choose the member and the file
      vars:
        # A member without a quorum can still give what it has.
        sources: >-
          {{ expr "(etcd_hosts | selectattr('client_url', 'in', etcd_serving | map(attribute='client_url') | list) | list) + etcd_running_hosts" }}
      set_fact:
        etcd_snapshot:
          host: "{{ sources.[0].host }}"
          path: '{{ etcd_snapshot_dir }}/snapshot-{{ strftime "%Y%m%dT%H%M%SZ" utc=true }}.db'

    - name: Write the snapshot on that member
      delegate_to: "{{ etcd_snapshot.host }}"
      block:
        - name: Create the folder for snapshots
          file: { path: "{{ etcd_snapshot_dir }}", state: directory, mode: "0700" }

        - name: Take the snapshot
          command:
            argv: ["{{ etcdctl }}", "--dial-timeout={{ etcd_request_timeout }}s", snapshot, save, "{{ etcd_snapshot.path }}"]

        - name: List the snapshots
          when: not ansible_check_mode
          find: { paths: ["{{ etcd_snapshot_dir }}"], patterns: ["snapshot-????????T??????Z.db"] }
          register: etcd_snapshots

        - name: Delete the oldest snapshots
          file: { path: "{{ item }}", state: absent }
          loop: >-
            {{ expr "(etcd_snapshots.files | default([]) | map(attribute='path') | reject('eq', etcd_snapshot.path)
                      | sort(reverse=true))[[etcd_snapshots_kept | int - 1, 0] | max:]" }}

    - name: Say where the snapshot is
      when: not ansible_check_mode
      debug: { msg: "The snapshot is {{ etcd_snapshot.path }} on {{ etcd_snapshot.host }}." }
