- name: Install the required packages
  id: packages
  environment: "{{ node_plan.os.environment }}"
  block:
    - import_tasks: packages.yaml
      vars: { configure_os_packages: "{{ node_plan.os.packages }}" }

- name: Turn swap off
  needs: []
  block:
    - import_tasks: swap.yaml

- name: Set up the kernel
  needs: [packages]
  block:
    - name: Note the kernel's values, for when a sysctl is taken out again
      when: node_plan.applied.host != '' and node_plan.settings.configure_os_extra_sysctls | length > 0
      skip_reason: none is declared
      block:
        - name: Create the directory for the record
          file: { path: "{{ dirname node_paths.applied }}", state: directory }

        - name: Write the record
          copy: { dest: "{{ node_paths.applied }}", content: "{{ node_plan.applied.host }}", mode: "0600" }
          diff: false

    - import_tasks: modules.yaml
      vars: { configure_os_modules: "{{ node_plan.os.modules }}" }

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

    # A machine's user-data beats that file. The file that CLOUD_CFG names beats the user-data.
    - name: Keep cloud-init's user-data from renaming the host
      when: node_plan.os.cloud_init
      skip_reason: the host has no cloud-init
      vars:
        # The second is for every unit whose name starts so.
        cloud_init_drop_ins: [/etc/systemd/system/cloud-init.service.d, /etc/systemd/system/cloud-init-.service.d]
      block:
        - name: Write the setting that beats the user-data
          copy: { dest: /etc/cloud/tsplay-hostname.cfg, content: "preserve_hostname: true\n", mode: "0644" }

        - name: Create the folders for cloud-init's drop-ins
          file: { path: "{{ item }}", state: directory }
          loop: "{{ cloud_init_drop_ins }}"

        - name: Have cloud-init read that setting
          copy:
            dest: "{{ item }}/50-tsplay.conf"
            content: "[Service]\nEnvironment=CLOUD_CFG=/etc/cloud/tsplay-hostname.cfg\n"
            mode: "0644"
          loop: "{{ cloud_init_drop_ins }}"

    # The user-data may still have /etc/hosts written anew from these.
    - name: Write the hosts entries into cloud-init's templates
      blockinfile: { path: "{{ item }}", marker: "# {mark} tsplay", block: "{{ node_plan.os.hosts }}" }
      loop: "{{ node_plan.os.hosts_templates }}"
