- name: Say that the endpoint would change
  debug: { msg: "{{ node_name }} would have its relay or its virtual address set up, reloaded or taken away" }
  when: ansible_check_mode
  changed_when: true

- name: Change the endpoint
  when: not ansible_check_mode
  skip_reason: this is a check
  block:
    - name: Take away what is no longer declared
      include_tasks: remove.yaml
      vars: { endpoint_services: "{{ endpoint_work.removes }}" }
      when: endpoint_work.removes | length > 0
      skip_reason: there is nothing

    - name: Install the programs
      when: endpoint_work.packages | length > 0 and not node_plan.settings.skip_configure_os
      skip_reason: the host has them, or skip_configure_os is set
      environment: "{{ node_plan.os.environment }}"
      block:
        - import_role: { name: configure_os, tasks_from: packages }
          vars: { configure_os_packages: "{{ endpoint_work.packages }}" }

        # Debian starts it, with a config that serves nothing.
        - name: Stop the service that came with HAProxy
          systemd: { name: haproxy, state: stopped, enabled: false }
          when: "'haproxy' in endpoint_work.packages"
          skip_reason: the host had HAProxy before

    - import_tasks: relay.yaml
      when: endpoint_work.relay is not none
      skip_reason: the relay needs no change

    - import_tasks: vip.yaml
      when: endpoint_work.vip is not none
      skip_reason: the virtual address needs no change
