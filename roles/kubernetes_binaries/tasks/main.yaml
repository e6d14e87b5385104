- name: Point out a member of another version
  warn:
    msg: >-
      {{ node_name }} runs Kubernetes {{ node_record.version }}, and kubernetes_version is {{ kubernetes_version }}.
      playbooks/upgrade-cluster.yaml changes a member's version.
  when:
    - not kubernetes_binaries_install | bool
    - kubernetes_version is truthy and node_record.version != 'v' ~ kubernetes_release
  skip_reason: no other version is declared for a member

- name: Say which binaries would be installed
  debug:
    msg: Kubernetes {{ kubernetes_release }} and the CNI plugins {{ cni_plugins_release }} would be installed
  when: kubernetes_binaries_install | bool and ansible_check_mode
  changed_when: true

- name: Install Kubernetes
  when: kubernetes_binaries_install | bool and not ansible_check_mode
  skip_reason: "{{#if ansible_check_mode}}this is a check{{else}}{{ node_name }} is already a member of the cluster{{/if}}"
  block:
    - name: Create the directories
      id: directories
      file: { path: "{{ item }}", state: directory }
      loop: [/usr/local/bin, "{{ containerd_settings.cni_bin_dir }}", /etc/systemd/system/kubelet.service.d, /etc/kubernetes/manifests]

    - name: Install kubeadm, kubelet and kubectl
      needs: [directories]
      copy:
        src: "{{ artifact_root }}/kubernetes/{{ kubernetes_release }}/{{ node_arch }}/{{ item }}"
        dest: "/usr/local/bin/{{ item }}"
        mode: "0755"
      loop: [kubeadm, kubelet, kubectl]

    - name: Install the CNI plugins
      needs: [directories]
      unarchive:
        src: "{{ artifact_root }}/cni-plugins/{{ cni_plugins_release }}/{{ node_arch }}/{{ basename artifact_cni_plugins.url }}"
        dest: "{{ containerd_settings.cni_bin_dir }}"
        owner: root
        group: root

    - name: Write the kubelet's unit
      needs: [directories]
      copy: { src: kubelet.service, dest: /etc/systemd/system/kubelet.service, mode: "0644" }
      notify: Restart the kubelet if it is running

    - name: Write kubeadm's part of the unit
      needs: [directories]
      copy: { src: 10-kubeadm.conf, dest: /etc/systemd/system/kubelet.service.d/10-kubeadm.conf, mode: "0644" }
      notify: Restart the kubelet if it is running

    # kubeadm starts it, once it has written its config.
    - name: Enable the kubelet
      systemd: { name: kubelet, enabled: true, daemon_reload: true }

    - name: Let the kubelet take in its unit
      meta: flush_handlers
