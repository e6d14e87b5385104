- name: Create the folders for kernel settings
  file: { path: "{{ item }}", state: directory }
  loop: [/etc/modules-load.d, /etc/sysctl.d]

- name: Load the kernel modules at boot
  copy:
    dest: /etc/modules-load.d/tsplay.conf
    content: "{{#each configure_os_modules as |module|}}{{ module }}\n{{/each}}"
    mode: "0644"

- name: Load the kernel modules
  modprobe: { name: "{{ item }}", state: present }
  loop: "{{ configure_os_modules }}"
