# Loops go over names, never over the registries themselves, so that no result holds a key or a password.
- name: Write the registries' CAs
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/{{ containerd_pem_files.ca.name }}", mode: "0644" }
  vars:
    containerd_pem: '{{ get (get registry_table item) "ca" }}'
  loop: '{{ map (selectattr (dict2items registry_table) "value.ca") attribute="key" }}'
  notify: Note the change to certs.d

- name: Write the client keys
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/{{ containerd_pem_files.client_key.name }}", mode: "0600" }
  vars:
    containerd_pem: '{{ get (get registry_table item) "client_key" }}'
  loop: '{{ map (selectattr (dict2items registry_table) "value.client_key") attribute="key" }}'
  diff: false
  notify: Note the change to certs.d

- name: Write the client certificates
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/{{ containerd_pem_files.client_cert.name }}", mode: "0644" }
  vars:
    containerd_pem: '{{ get (get registry_table item) "client_cert" }}'
  loop: '{{ map (selectattr (dict2items registry_table) "value.client_cert") attribute="key" }}'
  notify: Note the change to certs.d

- name: Write each registry's hosts.toml
  template:
    src: hosts.toml.hbs
    dest: "/etc/containerd/certs.d/{{ item }}/hosts.toml"
    mode: "0644"
    backup: >-
      {{ expr "containerd_certs_dir ~ '/' ~ item ~ '/hosts.toml' in containerd_plan.foreign" }}
  loop: '{{ expr "registry_table | list" }}'
  notify: Note the change to certs.d

- name: Remove what tsplay wrote and is no longer declared
  file: { path: "{{ item }}", state: absent }
  loop: "{{ containerd_plan.undeclared }}"
  notify: Note the change to certs.d

- name: Remove the directories that this left empty
  command:
    argv: [rmdir, --ignore-fail-on-non-empty, "/etc/containerd/certs.d/{{ item }}"]
  loop: >-
    {{ expr "containerd_plan.undeclared | map('dirname') | map('basename') | unique | reject('in', registry_table) | list" }}
