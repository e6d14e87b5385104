etcd_data_dir: /var/lib/etcd
# Seconds that one request to a member may take.
etcd_request_timeout: 5
