what command returns:
  tasks:
    - { command: "printf '%s\\n' 'a b' c", register: r }
    - debug: { msg: "{{ [r.cmd, r.rc, r.stdout, r.stdout_lines, r.stderr, r.stderr_lines, r.failed, r.msg] }}" }

command has no shell:
  tasks:
    - { command: "echo a > b; c | d *", args: { chdir: "{{ d }}" }, register: r }
    - { command: { argv: [echo, "x  y", 1] }, register: s }
    - debug: { msg: "{{ [r.stdout, s.stdout] }}" }

creates and removes:
  given: { old: "" }
  tasks:
    - { command: "touch new creates=new chdir={{ d }}", register: r }
    - command: { cmd: "rm {{ d }}/old", removes: "{{ d }}/ol*" }
    - debug: { msg: "{{ [r.rc, r.stdout, r is skipped] }}" }

a failing command:
  tasks:
    - { shell: "echo out; echo err >&2; exit 3", register: r, ignore_errors: true }
    - { command: no-such-program, register: missing, ignore_errors: true }
    - debug: { msg: "{{ [r.rc, r.stdout, r.stderr, r.changed, r is failed, r.cmd, missing.rc, missing.changed] }}" }

stdin and empty ends:
  tasks:
    - { command: { cmd: cat, stdin: "a\n", strip_empty_ends: false }, register: r }
    - { command: { cmd: wc -c, stdin: a, stdin_add_newline: false }, register: s }
    - debug: { msg: "{{ [r.stdout, r.stdout_lines, s.stdout] }}" }

shell over several lines:
  tasks:
    - shell: |
        cat >a <<END
        x=1 "quoted"
        END
        echo "${BASH_VERSION:+bash}" >b
      args: { chdir: "{{ d }}", executable: /bin/bash }

commands under check mode:
  given: { there: "" }
  check_mode: true
  tasks:
    - { command: "touch {{ d }}/a", register: r }
    - command: "touch {{ d }}/b creates={{ d }}/b"
    - command: "touch {{ d }}/c creates={{ d }}/there"
    - { command: "touch {{ d }}/e", check_mode: false }
    - debug: { msg: "{{ [r is skipped, r.rc, r.stdout] }}" }

script:
  project: { files/greet.sh: "#!/bin/sh\necho \"$1|$2\" >made\n" }
  tasks:
    - script: greet.sh 'a b' c
      args: { chdir: "{{ d }}", creates: "{{ d }}/made" }

raw and ping:
  tasks:
    - { raw: echo hi, register: r }
    - { ping: { data: hello }, register: p }
    - debug: { msg: "{{ [r.rc, r.stdout_lines, p.ping] }}" }

environment at each level:
  environment: { A: play, B: play }
  tasks:
    - environment: { B: block, C: block }
      block:
        - { shell: 'echo "$A $B $C $N"', environment: { C: "{{ 'task' }}", N: 1 }, register: r }
    - debug: { msg: "{{ r.stdout }}" }

changed_when and failed_when:
  tasks:
    - { shell: exit 1, register: r, failed_when: r.rc > 1, changed_when: false }
    - { command: echo bad, register: s, failed_when: ["s.rc == 0", "'bad' in s.stdout"], ignore_errors: true }
    - debug: { msg: "{{ [r.failed, r.changed, s.failed, s.failed_when_result] }}" }

until retries:
  tasks:
    - { shell: "echo x >>{{ d }}/a; wc -l <{{ d }}/a", register: r, until: r.stdout | int >= 3, retries: 5, delay: 0 }
    - debug: { msg: "{{ r.attempts }}" }

until gives up:
  tasks:
    - { shell: "echo x >>{{ d }}/a", register: r, until: false, retries: 2, delay: 0, ignore_errors: true }
    - debug: { msg: "{{ [r.attempts, r.failed] }}" }

retries without until:
  tasks:
    - { shell: "echo x >>{{ d }}/a; test $(wc -l <{{ d }}/a) -ge 2", register: r, retries: 3, delay: 0 }
    - debug: { msg: "{{ r.attempts }}" }

async with poll:
  tasks:
    - { command: echo done, async: 60, poll: 1, register: r, vars: { ansible_async_dir: "{{ playbook_dir }}/jobs" } }
    - debug: { msg: "{{ [r.stdout, r.rc, r.finished | bool] }}" }

async in the background:
  vars: { ansible_async_dir: "{{ playbook_dir }}/jobs" }
  tasks:
    - { command: echo late, async: 60, poll: 0, register: job }
    - { async_status: { jid: "{{ job.ansible_job_id }}" }, register: r, until: r.finished, retries: 60, delay: 1 }
    - debug: { msg: "{{ [job.started | bool, job.finished | bool, r.stdout, r is finished] }}" }

timeout:
  tasks:
    - { command: sleep 5, timeout: 1, ignore_errors: true }

module_defaults:
  module_defaults:
    ansible.builtin.file: { state: directory, mode: "0700" }
  tasks:
    - file: { path: "{{ d }}/a" }
    - file: { path: "{{ d }}/b", mode: "0750" }
    - module_defaults: { file: { state: directory } }
      block:
        - file: { path: "{{ d }}/c" }

arguments as words, args, action and omit:
  vars: { spaced: "a b" }
  tasks:
    - file: path="{{ d }}/{{ spaced }}" state=directory mode=0700
    - { action: "file path={{ d }}/b", args: { state: directory, mode: "{{ unset | default(omit) }}" } }
    - local_action: { module: ansible.builtin.file, path: "{{ d }}/c", state: directory }

output is never a template:
  tasks:
    - { shell: "printf '%s%s 1 + 1 }}' '{' '{'", register: r }
    - set_fact: { kept: "{{ r.stdout }}", marked: !unsafe "{{ 2 }}" }
    - debug: { msg: "{{ [kept, marked] }}" }

wait_for a file:
  given: { log: "ready 7\n" }
  tasks:
    - { wait_for: { path: "{{ d }}/log", search_regex: 'ready (\d)' }, register: r }
    - wait_for: { path: "{{ d }}/none", state: absent }
    - debug: { msg: "{{ r.match_groups }}" }

facts under both names:
  gather_facts: true
  gather_subset: [min]
  tasks:
    - debug: { msg: "{{ [ansible_facts.system, ansible_system, ansible_facts.env.HOME == ansible_env.HOME] }}" }
