# Takes kubeconfig_text, kubeconfig_endpoint and kubeconfig_target.
- name: Keep the kubeconfig on the controller
  run_once: true
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
    kubeconfig_path: "{{ realpath (expanduser kubeconfig_target) }}"
  block:
    - name: Look for the kubeconfig's folder
      stat: { path: "{{ dirname kubeconfig_path }}" }
      register: kubeconfig_folder

    - name: Create the kubeconfig's folder
      file: { path: "{{ dirname kubeconfig_path }}", state: directory, mode: "0700" }
      when: not kubeconfig_folder.stat.exists
      skip_reason: it exists

    # The file on the host may name its own loopback.
    - name: Save the kubeconfig
      copy:
        dest: "{{ kubeconfig_path }}"
        content: '{{ regex_replace kubeconfig_text "server: .*" (concat "server: https://" kubeconfig_endpoint) }}'
        mode: "0600"
        backup: true
      no_log: true

    - name: Say where the kubeconfig is
      debug:
        msg: "export KUBECONFIG={{ quote kubeconfig_path }}"
