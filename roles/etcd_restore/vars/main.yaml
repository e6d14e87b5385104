# Inside the data folder, which may be a mount point, so that a rename puts it in place.
etcd_restore_dir: "{{ etcd_identity.data_dir }}/unpacking"
etcd_restore_tool: >-
  /opt/etcd/{{ etcd_declared.version }}/{{ expr "'etcdctl' if etcd_declared.version is version('3.5.0', '<') else 'etcdutl'" }}
etcd_restore_can_bump: >-
  {{ expr "etcd_declared.version is version('3.4.27' if etcd_declared.version is version('3.5.0', '<') else '3.5.10', '>=')" }}
etcd_restore_bump_flags: >-
  {{ expr "['--bump-revision', etcd_restore_revision_bump | string, '--mark-compacted']
           if etcd_restore_can_bump and etcd_restore_revision_bump | int > 0 else []" }}
