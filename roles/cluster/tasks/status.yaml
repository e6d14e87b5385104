- name: Record the status of the cluster
  cluster_status: { results: "{{ cluster_answers.results }}" }
  run_once: true
