- name: Bring Helm to the control plane
  when: addons_work.helm is not none and not ansible_check_mode
  skip_reason: no chart has work, or this is a check
  any_errors_fatal: true
  block:
    - import_role: { name: artifacts }
      vars: { artifacts: ["{{ addons_work.helm.artifact }}"] }

    - name: Create Helm's folder
      file: { path: "{{ addons_work.helm.folder }}", state: directory }
      delegate_to: "{{ cluster_delegate }}"

    # The program gets its name last, so that half of it is never taken for the whole.
    - name: Install Helm
      delegate_to: "{{ cluster_delegate }}"
      block:
        - name: Look for Helm
          stat: { path: "{{ addons_work.helm.folder }}/helm", get_checksum: false }
          register: addons_helm

        - name: Send Helm
          copy: { src: "{{ addons_work.helm.archive }}", dest: "{{ addons_work.helm.folder }}/helm.tar.gz", mode: "0644" }
          when: not addons_helm.stat.exists
          skip_reason: the host has it

        - name: Unpack Helm
          shell:
            cmd: tar -xzOf helm.tar.gz --wildcards '*/helm' >new && chmod 755 new && sync new && mv new helm && rm helm.tar.gz
            chdir: "{{ addons_work.helm.folder }}"
          when: not addons_helm.stat.exists
          skip_reason: the host has it

- name: Give each add-on its turn
  addon_turn: { index: "{{ item.index }}" }
  loop: "{{ addons_work.turns }}"
  loop_control: { label: "{{ item.name }}", break_when: addons_turn.failed | default(false) }
  delegate_to: "{{ cluster_delegate }}"
  any_errors_fatal: true
  register: addons_turn
