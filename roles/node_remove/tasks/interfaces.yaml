# They keep the addresses of a pod subnet that the next node will get.
- name: Delete the pod network's interfaces
  command: ip link delete {{ item }}
  args: { removes: "/sys/class/net/{{ item }}" }
  environment: { PATH: "{{ node_paths.programs }}" }
  loop: [cni0, tsplay.vxlan, flannel.1]
