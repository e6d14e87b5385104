etcd_minor: '{{ int (get (split etcd_declared.version ".") 1) }}'
etcd_versioned_hosts: '{{ selectattr etcd_data_hosts "version" }}'
