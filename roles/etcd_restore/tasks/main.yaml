- name: Point out that the revision goes back
  when: not etcd_restore_bump_flags
  skip_reason: the revision is raised
  run_once: true
  warn: { msg: "The revision goes back to the snapshot's. Restart clients that cache, such as kube-apiserver." }

# While this file exists, etcd.yaml refuses to start members whose data may be from two clusters.
- name: Mark the restore as begun
  copy: { dest: /etc/etcd/restoring, content: "format=1\n", mode: "0644" }

- name: Write the certificates
  import_role: { name: etcd_certs }

- name: Stop etcd
  when: etcd_self.bootstrap != ''
  skip_reason: the host has never run etcd
  systemd: { name: etcd, state: stopped }

- name: Write what every member has
  import_role: { name: etcd_member, tasks_from: service.yaml }

- name: Set the old data aside
  command:
    argv: [mv, member, "before-restore-{{ etcd_restore_time }}"]
    chdir: "{{ etcd_identity.data_dir }}"
    removes: member

- name: Put the restored data in place
  command:
    argv: [mv, "{{ etcd_restore_dir }}/data/member", "{{ etcd_identity.data_dir }}/member"]

- name: Forget what the old member served with
  file: { path: "{{ item }}", state: absent }
  loop: ["{{ etcd_restore_dir }}", /etc/etcd/last-good.json]

- name: Keep the member from founding another cluster
  import_role: { name: etcd_member, tasks_from: seal.yaml }

- name: Write the member's files
  import_role: { name: etcd_member, tasks_from: configure.yaml }
  vars: { etcd_wanted: "{{ etcd_declared }}" }

- name: Mark the restore as done
  file: { path: /etc/etcd/restoring, state: absent }

- name: Start the members together
  import_role: { name: etcd_member, tasks_from: change.yaml }
