kubeadm_init_config: /etc/kubernetes/tsplay-init.yaml

kubeadm_init_cluster:
  apiVersion: kubeadm.k8s.io/{{ kubeadm_api_version }}
  kind: ClusterConfiguration
  kubernetesVersion: v{{ kubernetes_release }}
  imageRepository: "{{ kubernetes_image_repository }}"
  networking: { podSubnet: 10.244.0.0/16 }

kubeadm_init_etcd:
  etcd:
    external:
      endpoints: "{{ etcd_endpoints }}"
      caFile: "{{ etcd_client_ca_file }}"
      certFile: "{{ etcd_client_cert_file }}"
      keyFile: "{{ etcd_client_key_file }}"

kubeadm_init_kubelet:
  apiVersion: kubelet.config.k8s.io/v1beta1
  kind: KubeletConfiguration
  cgroupDriver: '{{ default containerd_cgroup_driver "systemd" true }}'
