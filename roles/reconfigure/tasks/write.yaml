# No diff: they may hold keys.
- name: Write the files
  copy: { dest: "{{ item.path }}", content: "{{ item.content }}", mode: "{{ default item.mode omit true }}", follow: true }
  loop: "{{ reconfigure_files }}"
  loop_control: { label: "{{ item.path }}" }
  diff: false
