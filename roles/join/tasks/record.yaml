- name: Note what is about to be set, and what is there now
  when: node_plan.applied.host != ''
  skip_reason: there is nothing to put back later
  block:
    - name: Create the directory for the record
      file: { path: "{{ dirname node_paths.applied }}", state: directory }

    - name: Write the record
      copy: { dest: "{{ node_paths.applied }}", content: "{{ node_plan.applied.host }}", mode: "0600" }
      diff: false
