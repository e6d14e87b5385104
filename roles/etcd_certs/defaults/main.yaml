# Your own CA, as files on the controller, which may be vaults. Without them tsplay makes one and keeps it on the members.
etcd_ca_cert_file: ""
etcd_ca_key_file: ""

# More names and addresses for the member's certificate, such as a load balancer's.
etcd_cert_names: []
etcd_cert_days: 730
etcd_cert_renew_days: 180
etcd_ca_days: 7300
