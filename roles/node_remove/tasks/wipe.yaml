- name: Create the directory for the marker
  file: { path: "{{ dirname node_reset.marker.path }}", state: directory }

- name: Note that the reset has begun
  copy: { dest: "{{ node_reset.marker.path }}", content: "{{ node_reset.marker.text }}", mode: "0644" }

- import_tasks: reset.yaml
  vars: { removal: "{{ node_reset.removal }}" }

- name: Delete what a restore that was cut off has left
  file: { path: "{{ item }}", state: absent }
  loop: "{{ node_reset.leftovers }}"

- name: Note that the reset is finished
  file: { path: "{{ node_reset.marker.path }}", state: absent }
