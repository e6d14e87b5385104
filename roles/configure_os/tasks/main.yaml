- name: Install the required packages
  id: packages
  environment: "{{ node_plan.os.environment }}"
  block:
    - name: See whether a package is missing
      package: { name: "{{ node_plan.os.packages }}", state: present }
      check_mode: true
      register: configure_os_missing
      failed_when: false

    - name: Refresh the package lists
      apt: { update_cache: true }
      when: node_plan.os.uses_apt and (configure_os_missing is changed or configure_os_missing.msg | default('') != '')
      skip_reason: apt has nothing to install

    - name: Install the packages
      package: { name: "{{ node_plan.os.packages }}", state: present }

- name: Turn swap off
  needs: []
  block:
    - name: Comment out swap in /etc/fstab
      replace:
        path: /etc/fstab
        regexp: '^([ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap\b.*)$'
        replace: '# \1'

    # zram and swap partitions that systemd finds by itself are not in fstab.
    - name: Keep systemd from turning swap on at boot
      systemd: { name: swap.target, masked: true }

    - name: Turn off the swap in use
      command: swapoff -a
      when: node_plan.os.swap_in_use
      skip_reason: no swap is in use

- name: Set up the kernel
  needs: [packages]
  block:
    - name: Create the folders for kernel settings
      file: { path: "{{ item }}", state: directory }
      loop: [/etc/modules-load.d, /etc/sysctl.d]

    - name: Load the kernel modules at boot
      copy:
        dest: /etc/modules-load.d/tsplay.conf
        content: "{{#each node_plan.os.modules as |module|}}{{ module }}\n{{/each}}"
        mode: "0644"

    - name: Load the kernel modules
      modprobe: { name: "{{ item }}", state: present }
      loop: "{{ node_plan.os.modules }}"

    # The name sorts after 99-sysctl.conf, so /etc/sysctl.conf cannot undo these at boot.
    - name: Set the sysctls
      sysctl:
        name: "{{ item.key }}"
        value: "{{ item.value }}"
        sysctl_file: /etc/sysctl.d/99-tsplay.conf
        sysctl_set: true
        reload: false
      loop: "{{ dict2items node_plan.os.sysctls }}"
      loop_control: { label: "{{ item.key }}" }

- name: Name the host
  needs: []
  block:
    - name: Write the hosts entries
      blockinfile: { path: /etc/hosts, create: true, marker: "# {mark} tsplay", block: "{{ node_plan.os.hosts }}" }

    - name: Set the hostname
      hostname: { name: "{{ node_name }}" }

    - name: Keep cloud-init from undoing the names at boot
      copy:
        dest: /etc/cloud/cloud.cfg.d/99-tsplay.cfg
        content: "preserve_hostname: true\nmanage_etc_hosts: false\n"
        mode: "0644"
      when: node_plan.os.cloud_init
      skip_reason: the host has no cloud-init

    # A machine's user-data beats that file, and may still have /etc/hosts written anew from these.
    - name: Write the hosts entries into cloud-init's templates
      blockinfile: { path: "{{ item }}", marker: "# {mark} tsplay", block: "{{ node_plan.os.hosts }}" }
      loop: "{{ node_plan.os.hosts_templates }}"
