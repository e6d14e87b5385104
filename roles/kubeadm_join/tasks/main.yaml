- name: Say that the node would join
  debug:
    msg: "{{ node_name }} would join the cluster at {{ cluster_endpoint }} as {{ node_ip }}"
  when: not node_is_member and ansible_check_mode
  changed_when: true

# One at a time: etcd takes in one new member at once.
- name: Join the control plane
  when: not node_is_member and node_is_control_plane and not ansible_check_mode
  skip_reason: "{{#if ansible_check_mode}}this is a check{{else}}{{ node_name }} is not a new control-plane host{{/if}}"
  throttle: 1
  any_errors_fatal: true
  environment:
    PATH: "{{ node_path }}"
  block:
    - import_tasks: begin.yaml
    - import_tasks: control-plane.yaml
    - import_tasks: token.yaml
    - import_tasks: join.yaml
  always:
    - import_tasks: cleanup.yaml

- name: Join the cluster
  when: (not node_is_member or node_join_unfinished) and not node_is_control_plane and not ansible_check_mode
  skip_reason: >-
    {{#if node_is_member}}{{ node_name }} is already a member of the cluster
    {{~else if ansible_check_mode}}this is a check{{else}}{{ node_name }} is a control-plane host{{/if}}
  environment:
    PATH: "{{ node_path }}"
  block:
    - name: Run kubeadm
      block:
        - name: Join as a new node
          when: not node_is_member
          skip_reason: an earlier run registered the node, so its join is only finished off
          block:
            - import_tasks: begin.yaml
            - import_tasks: token.yaml
            - import_tasks: join.yaml
      always:
        - import_tasks: cleanup.yaml

    - name: Note that the join is finished
      file: { path: "{{ item }}", state: absent }
      loop: [/etc/kubernetes/bootstrap-kubelet.conf, "{{ node_join_marker }}"]

- name: Keep the kubelet running
  systemd: { name: kubelet, state: started, enabled: true }
  when: node_is_member or not ansible_check_mode
  skip_reason: "{{ node_name }} has not joined"
