# tsplay run examples/own-module/play.yaml -e file=/tmp/gitconfig --diff
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Name the first branch
      git_config: { file: "{{ file }}", key: init.defaultBranch, value: main }
