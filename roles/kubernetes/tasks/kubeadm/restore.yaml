# "kubeadm init" around a backup that the role "backup" has unpacked. The backup's add-ons and tokens stay as they are.
- import_tasks: begin.yaml

- name: Work out the cluster's files
  restore_files:
  register: restore_files
  no_log: true

- name: Create the directories for the keys
  file: { path: "{{ item }}", state: directory }
  loop: "{{ restore_files.folders }}"

- name: Put the backup's keys in place
  copy: { src: "{{ item.src }}", remote_src: true, dest: "{{ item.dest }}", mode: "{{ item.mode }}" }
  loop: "{{ restore_files.files }}"
  loop_control: { label: "{{ item.dest }}" }
  diff: false

- name: Put the restored data in place
  shell: mv -T "$UNPACKED/member" "$DATA_DIR/member" && rmdir "$UNPACKED"
  environment: "{{ restore_self.environment }}"

- name: Write the backup's configuration
  copy: { dest: /etc/kubernetes/tsplay-init.yaml, content: "{{ restore_files.configuration }}", mode: "0600" }
  diff: false

- name: Run kubeadm init on the restored data
  command:
    argv:
      - kubeadm
      - init
      - --config=/etc/kubernetes/tsplay-init.yaml
      - --skip-phases=addon,bootstrap-token,show-join-command
      - --ignore-preflight-errors={{ restore_files.preflight_check }}
