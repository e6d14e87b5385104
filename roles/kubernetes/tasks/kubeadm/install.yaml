- name: Create the directories
  id: directories
  file: { path: "{{ item }}", state: directory }
  loop: [/usr/local/bin, "{{ node_plan.containerd.settings.cni_bin_dir }}", /etc/kubernetes/manifests]

- name: Install kubeadm, kubelet and kubectl
  needs: [directories]
  copy: { src: "{{ get node_plan.kubeadm.files item }}", dest: "{{ get node_plan.kubeadm.programs item }}", mode: "0755" }
  loop: [kubeadm, kubelet, kubectl]

- import_tasks: cni.yaml
  needs: [directories]

- import_tasks: crictl.yaml
  needs: [directories]

- name: Give the kubelet a unit
  needs: []
  when: node_plan.kubeadm.writes_unit
  skip_reason: a member keeps the unit that it has
  block:
    - name: Create the directory for the unit
      file: { path: /etc/systemd/system/kubelet.service.d, state: directory }

    - name: Write the kubelet's unit
      copy: { src: kubelet.service, dest: /etc/systemd/system/kubelet.service, mode: "0644" }
      notify: Restart the kubelet if it is running

    - name: Write kubeadm's part of the unit
      copy: { src: 10-kubeadm.conf, dest: /etc/systemd/system/kubelet.service.d/10-kubeadm.conf, mode: "0644" }
      notify: Restart the kubelet if it is running

# kubeadm starts it, once it has written its config.
- name: Enable the kubelet
  systemd: { name: kubelet, enabled: true, daemon_reload: true }

- name: Let the kubelet take in its unit
  meta: flush_handlers
