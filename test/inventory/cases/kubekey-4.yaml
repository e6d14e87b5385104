apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
metadata:
  name: example
spec:
  hosts:
    cp1:
      connector: { type: ssh, host: 192.0.2.11, password: "012345" }
      internal_ipv4: 198.51.100.11
    w1:
      connector: { host: 192.0.2.21, port: 2222, private_key: ~/.ssh/ops }
      internal_ipv4: 198.51.100.21
      internal_ipv6: 2001:db8::21
      kubernetes:
        custom_labels: { disk: ssd }
      rack: 7
  groups:
    k8s_cluster:
      groups: [kube_control_plane, kube_worker]
    kube_control_plane:
      hosts: [cp1]
    kube_worker:
      hosts: [w1]
      vars:
        connector: { user: ops }
        kubernetes:
          kubelet: { max_pods: 250 }
  vars:
    kubernetes: { kube_version: v1.31.2, cluster_name: example }
---
apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec:
  zone: ""
  kubernetes:
    kube_version: v1.33.3
    control_plane_endpoint: { host: api.example.test, type: local }
  cni: { type: cilium, pod_cidr: 10.20.0.0/16 }
  cri:
    container_manager: containerd
    registry:
      mirrors: [https://mirror.example.test]
  image_registry:
    auth: { registry: registry.example.test/k8s, username: pull, password: example, skip_tls_verify: false }
  storage_class:
    nfs: { enabled: false, server: 192.0.2.9 }
