- name: Say which binaries would be installed
  debug:
    msg: "{{ item.name }} {{ item.version }} would be installed"
  loop: >-
    {{ expr "([artifact_containerd] if containerd_needs_install else []) + ([artifact_runc] if runc_needs_install else [])" }}
  loop_control: { label: "{{ item.name }}" }
  when: ansible_check_mode
  changed_when: true

- name: Install containerd
  when: containerd_needs_install and not ansible_check_mode
  skip_reason: "{{#if containerd_needs_install}}this is a check{{else}}containerd {{ containerd_found_version }} is installed{{/if}}"
  vars:
    # Dropped along with the files kept for a rollback.
    containerd_staging: "{{ containerd_environment.ROLLBACK }}/release"
  block:
    - name: Create the directories for containerd's binaries
      file: { path: "{{ item }}", state: directory }
      loop: [/usr/local/bin, "{{ containerd_staging }}"]

    # Unpacked aside, so that a cut-off run never leaves half a program where it would be run.
    - name: Unpack the containerd release
      unarchive:
        src: "{{ artifact_root }}/containerd/{{ containerd_release }}/{{ node_arch }}/{{ basename artifact_containerd.url }}"
        dest: "{{ containerd_staging }}"

    - name: Install containerd's binaries
      copy: { src: "{{ containerd_staging }}/bin/{{ item }}", remote_src: true, dest: "/usr/local/bin/{{ item }}", owner: root, group: root, mode: "0755" }
      loop: "{{ containerd_programs }}"
      notify: Restart containerd

- name: Install runc
  when: runc_needs_install and not ansible_check_mode
  skip_reason: "{{#if runc_needs_install}}this is a check{{else}}runc {{ runc_found_version }} is installed{{/if}}"
  block:
    - name: Create the directory for runc
      file: { path: /usr/local/sbin, state: directory }

    # Each container's shim runs it afresh, so nothing has to restart.
    - name: Install the runc binary
      copy:
        src: "{{ artifact_root }}/runc/{{ runc_release }}/{{ node_arch }}/runc.{{ node_arch }}"
        dest: /usr/local/sbin/runc
        mode: "0755"
        validate: "%s --version"
