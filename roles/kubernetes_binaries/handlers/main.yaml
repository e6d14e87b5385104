- name: Restart the kubelet if it is running
  command: systemctl try-restart kubelet
