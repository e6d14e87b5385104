# The keys travel over tsplay's own connections. "kubeadm --upload-certs" would leave a copy in the cluster.
- name: Read the cluster's keys
  slurp: { src: "{{ item }}" }
  loop: "{{ kubeadm_shared_files }}"
  delegate_to: "{{ cluster_delegate }}"
  register: kubeadm_shared
  no_log: true

- name: Create the directories for the keys
  file: { path: "{{ item }}", state: directory }
  loop: '{{ unique (map kubeadm_shared_files "dirname") }}'

- name: Write the cluster's keys
  copy:
    dest: "{{ item.item }}"
    content: "{{ b64decode item.content }}"
    mode: '{{ ternary (expr "item.item is search(''[.](crt|pub)$'')") "0644" "0600" }}'
  loop: "{{ kubeadm_shared.results }}"
  no_log: true
