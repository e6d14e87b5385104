etcd_client_dir: /etc/etcd/client
etcd_client_name: kube-apiserver-etcd-client
