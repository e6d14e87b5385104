# What "kubeadm init", "join" and "upgrade" share.
- name: Describe the node for kubeadm
  set_fact:
    kubeadm_node_section: '{{ lookup "template" "node.yaml.hbs" }}'

- name: Clear the old patches
  file: { path: "{{ kubeadm_patches_dir }}", state: absent }

- name: Give kubeadm its patches
  when: kubeadm_patches | length > 0
  skip_reason: none are declared
  block:
    - name: Create the directory for the patches
      file: { path: "{{ kubeadm_patches_dir }}", state: directory, mode: "0700" }

    # kubeadm reads the target, the order and the type from the file's name.
    - name: Write the patches
      copy:
        dest: '{{ kubeadm_patches_dir }}/{{ item.target }}{{ expr "100 + kubeadm_patch_index" }}+{{ default item.type "strategic" }}.json'
        content: "{{ to_json item.patch }}\n"
        mode: "0600"
      loop: "{{ kubeadm_patches }}"
      loop_control: { index_var: kubeadm_patch_index, label: "{{ item.target }}" }
