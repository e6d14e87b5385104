# It follows the role cluster's "ask". Only an apply goes further than naming the cause.
- name: See whether certificates are why no API server answers
  include_tasks: examine.yaml
  when:
    - not (cluster_answers.results | last).found | default(false)
    - cluster_answers.results | selectattr('cause', 'defined') | list | length > 0
  skip_reason: the cluster answers, or there is none
