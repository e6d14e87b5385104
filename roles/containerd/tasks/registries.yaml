# Loops go over names, never over the registries themselves, so that no result holds a key or a password.
- name: Write the registries' CAs
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/tsplay-ca.crt", mode: "0644" }
  vars: { pem_kind: ca }
  loop: "{{ node_plan.containerd.registries.with_ca }}"
  notify: Note the change to certs.d

- name: Write the client keys
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/tsplay-client.key", mode: "0600" }
  vars: { pem_kind: client_key }
  loop: "{{ node_plan.containerd.registries.with_client }}"
  diff: false
  notify: Note the change to certs.d

- name: Write the client certificates
  template: { src: pem.hbs, dest: "/etc/containerd/certs.d/{{ item }}/tsplay-client.cert", mode: "0644" }
  vars: { pem_kind: client_cert }
  loop: "{{ node_plan.containerd.registries.with_client }}"
  notify: Note the change to certs.d

- name: Write each registry's hosts.toml
  template:
    src: hosts.toml.hbs
    dest: "/etc/containerd/certs.d/{{ item }}/hosts.toml"
    mode: "0644"
    backup: '{{ contains runtime_changes.foreign (concat "/etc/containerd/certs.d/" item "/hosts.toml") }}'
  loop: "{{ node_plan.containerd.registries.hosts }}"
  notify: Note the change to certs.d

- name: Set the declared keys in someone else's hosts.toml
  template: { src: shared.hbs, dest: "{{ item }}", follow: true, mode: "0600", backup: "{{ contains node_plan.containerd.backups item }}" }
  loop: "{{ node_plan.containerd.registries.shared }}"
  notify: Note the change to certs.d

- name: Remove what tsplay wrote and is no longer declared
  file: { path: "{{ item }}", state: absent }
  loop: "{{ runtime_changes.undeclared }}"
  notify: Note the change to certs.d

- name: Remove the directories that this left empty
  command:
    argv: [rmdir, --ignore-fail-on-non-empty, "{{ item }}"]
  loop: "{{ runtime_changes.left_folders }}"
