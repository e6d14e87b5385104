include_tasks with a loop and vars:
  project:
    looped.yaml: [debug: { msg: "{{ [outer, item, extra] }}" }]
    looping.yaml: [{ include_tasks: looped.yaml, loop: [1, 2] }]
  tasks:
    - { include_tasks: "{{ 'looping' }}.yaml", loop: [a, b], loop_control: { loop_var: outer }, vars: { extra: x } }

a condition is read once for an include, and for each imported task:
  project:
    flip.yaml: [set_fact: { flipped: true }, debug: { msg: second }]
  tasks:
    - { include_tasks: flip.yaml, when: flipped is not defined }
    - set_fact: { flipped: false }
    - { import_tasks: flip.yaml, when: not flipped }

apply gives keywords to included tasks:
  project:
    failing.yaml: [fail: {}, debug: { msg: "{{ applied }}" }]
  tasks:
    - include_tasks: { file: failing.yaml, apply: { ignore_errors: true, vars: { applied: 1 } } }

a failure in an include is rescued outside it:
  project:
    breaks.yaml: [fail: { msg: inside }, debug: { msg: never }]
  tasks:
    - block: [include_tasks: breaks.yaml]
      rescue: [debug: { msg: "{{ ansible_failed_result.msg }}" }]

includes are found beside the file that names them:
  project:
    sub/outer.yaml: [include_tasks: inner.yaml, import_tasks: inner.yaml]
    sub/inner.yaml: [debug: { msg: inner }]
  tasks: [include_tasks: sub/outer.yaml]

a recursive include:
  project:
    again.yaml:
      - set_fact: { count: "{{ count | default(0) | int + 1 }}" }
      - { include_tasks: again.yaml, when: count | int < 3 }
  tasks: [include_tasks: again.yaml, debug: { msg: "{{ count }}" }]

hosts include different files:
  hosts: 2
  project:
    for1.yaml: [debug: { msg: one }]
    for2.yaml: [debug: { msg: two }, debug: { msg: more }]
  tasks: [include_tasks: "for{{ n }}.yaml", debug: { msg: together }]

a handler that includes:
  project:
    handling.yaml: [debug: { msg: one }, debug: { msg: two }]
  tasks: [{ debug: { msg: x }, changed_when: true, notify: h }]
  handlers: [{ name: h, include_tasks: handling.yaml }]

import_playbook with vars and a condition:
  alone: true
  project:
    other.yaml: [{ hosts: all, tasks: [debug: { msg: "{{ passed }}" }] }]
  plays:
    - { import_playbook: other.yaml, vars: { passed: 1 } }
    - { import_playbook: other.yaml, when: false }

a whole role:
  project:
    roles/web/defaults/main.yaml: { web_port: 80, web_name: default }
    roles/web/vars/main.yaml: { web_name: fixed }
    roles/web/files/page: "page\n"
    roles/web/templates/conf.j2: "{{ web_name }}:{{ web_port }} {{ role_name }}\n"
    roles/web/handlers/main.yaml: [{ name: reload, debug: { msg: "reload {{ web_name }}" } }]
    roles/web/tasks/main.yaml:
      - copy: { src: page, dest: "{{ d }}/" }
      - { template: { src: conf.j2, dest: "{{ d }}/conf" }, notify: "web : reload" }
      - debug: { msg: "{{ role_path }}" }
  vars: { web_port: 81, web_name: play }
  roles: [web]
  tasks: [debug: { msg: "{{ web_name }}" }]

a shared dependency runs once, unless its parameters differ:
  project:
    roles/base/tasks/main.yaml: [debug: { msg: "base {{ size | default('plain') }}" }]
    roles/left/meta/main.yaml: { dependencies: [base] }
    roles/left/tasks/main.yaml: [debug: { msg: left }]
    roles/right/meta/main.yaml: { dependencies: [base, { role: base, size: large }] }
  roles: [left, right, left]

allow_duplicates:
  project:
    roles/twice/meta/main.yaml: { allow_duplicates: true }
    roles/twice/tasks/main.yaml: [debug: { msg: again }]
  roles: [twice, twice]

a role's condition covers its dependencies, which then run for the next role:
  project:
    roles/needed/tasks/main.yaml: [debug: { msg: needed }]
    roles/unwanted/meta/main.yaml: { dependencies: [needed] }
    roles/wanted/meta/main.yaml: { dependencies: [needed] }
  roles: [{ role: unwanted, when: false }, wanted]

an included role keeps its variables unless public:
  project:
    roles/private/defaults/main.yaml: { private_value: 1 }
    roles/private/tasks/main.yaml: [debug: { msg: "{{ private_value }}" }]
  tasks:
    - include_role: { name: private }
    - debug: { msg: "{{ private_value is defined }}" }
    - include_role: { name: private, public: true }
    - debug: { msg: "{{ private_value is defined }}" }

an imported role shows its variables to the whole play:
  project:
    roles/open/defaults/main.yaml: { open_value: 1 }
    roles/open/tasks/main.yaml: [debug: { msg: "{{ open_value }}" }]
  tasks:
    - debug: { msg: "{{ open_value is defined }}" }
    - { import_role: { name: open }, vars: { open_value: 2 } }
    - import_role: { name: open }

tasks_from and vars_from:
  project:
    roles/parts/tasks/main.yaml: [debug: { msg: main }]
    roles/parts/tasks/extra.yml: [{ debug: { msg: "{{ [part, item] }}" }, changed_when: true, notify: part done }]
    roles/parts/vars/other.yaml: { part: other }
    roles/parts/handlers/main.yaml: [{ name: part done, debug: { msg: done } }]
  tasks:
    - { include_role: { name: parts, tasks_from: extra, vars_from: other }, loop: [1, 2] }

each role sees its own defaults first:
  project:
    roles/one/defaults/main.yaml: { shared: one }
    roles/one/tasks/main.yaml: [debug: { msg: "{{ [shared, only_two] }}" }]
    roles/two/defaults/main/a.yaml: { shared: two }
    roles/two/defaults/main/b.yaml: { only_two: 2 }
    roles/two/tasks/main.yaml: [debug: { msg: "{{ shared }}" }]
  roles: [one, two]
  tasks: [debug: { msg: "{{ shared }}" }]

end_role:
  project:
    roles/short/tasks/main.yaml: [debug: { msg: first }, meta: end_role, debug: { msg: never }]
  roles: [short]
  tasks: [debug: { msg: after }]

argument_specs:
  project:
    roles/checked/meta/argument_specs.yaml:
      argument_specs:
        main:
          options:
            port: { type: int, required: true }
            kind: { type: str, choices: [a, b], default: a }
    roles/checked/tasks/main.yaml: [debug: { msg: "{{ [port, kind | default('-')] }}" }]
  tasks:
    - { include_role: { name: checked }, vars: { port: "80" } }
    - block: [{ include_role: { name: checked }, vars: { port: 80, kind: c } }]
      rescue: [debug: { msg: bad choice }]
    - block: [include_role: { name: checked }]
      rescue: [debug: { msg: missing }]

precedence from the inventory up to a task:
  project:
    group_vars/$case.yaml: { a: group, b: group, c: group, e: group, f: group, g: group }
    host_vars/$case_1.yaml: { b: host, c: host, e: host, f: host, g: host }
    vars/ladder.yaml: { e: file, f: file, g: file }
  vars: { c: play, e: play, f: play, g: play }
  vars_files: [vars/ladder.yaml]
  tasks:
    - vars: { f: block, g: block }
      block: [{ debug: { msg: "{{ [a, b, c, e, f, g] }}" }, vars: { g: task } }]

precedence above a task:
  args: -e top=extra
  project:
    vars/loaded.yaml: { a: included, b: included, c: included, top: included }
    roles/ranked/tasks/main.yaml: [{ debug: { msg: "{{ [a, b, c, top] }}" }, vars: { a: task } }]
  pre_tasks:
    - set_fact: { b: fact, c: fact, top: fact }
    - include_vars: loaded.yaml
  roles: [{ role: ranked, c: parameter }]

the vars of an include win over facts:
  project:
    shows.yaml: [debug: { msg: "{{ contested }}" }]
  tasks:
    - set_fact: { contested: fact }
    - { include_tasks: shows.yaml, vars: { contested: include } }
    - { import_tasks: shows.yaml, vars: { contested: import } }

variables are lazy and facts are not:
  vars: { lazy: "{{ source }}!" }
  tasks:
    - set_fact: { source: one }
    - set_fact: { fixed: "{{ lazy }}", source: two, flag: "yes", list: "{{ [1] }}" }
    - debug: { msg: "{{ [lazy, fixed, flag, list] }}" }

facts last beyond the play, and its vars do not:
  hosts: 2
  plays:
    - { vars: { of_play: 1 }, tasks: [set_fact: { kept: "{{ n }}" }] }
    - tasks: [debug: { msg: "{{ [of_play is defined, groups[peers] | map('extract', hostvars, 'kept') | list] }}" }]

include_vars from a folder and under a name:
  project:
    vars/many/a.yaml: { first: 1, both: a }
    vars/many/b.yml: { both: b }
    vars/named.yaml: { inner: "{{ first }}" }
  tasks:
    - include_vars: { dir: vars/many }
    - include_vars: { file: named.yaml, name: box }
    - debug: { msg: "{{ [first, both, box] }}" }

vars_files takes the first that exists:
  project: { vars/fallback.yaml: { source: fallback } }
  vars: { kind: none }
  vars_files: [["vars/{{ kind }}.yaml", vars/fallback.yaml]]
  tasks: [debug: { msg: "{{ source }}" }]

selected tags:
  args: --tags a,rare
  project:
    tagged.yaml: [debug: { msg: untagged inside }, { debug: { msg: tagged inside }, tags: a }]
    roles/labelled/tasks/main.yaml: [debug: { msg: role }]
  roles: [{ role: labelled, tags: a }]
  tasks:
    - debug: { msg: untagged }
    - { debug: { msg: always }, tags: always }
    - { debug: { msg: rare }, tags: [never, rare] }
    - { block: [debug: { msg: block }], tags: [a] }
    - { import_tasks: tagged.yaml, tags: a }
    - { include_tasks: tagged.yaml, tags: a }
    - include_tasks: tagged.yaml

skipped tags:
  args: --skip-tags a --check
  tasks:
    - { debug: { msg: "{{ [ansible_check_mode, ansible_skip_tags] }}" }, changed_when: true, notify: h }
    - { debug: { msg: both }, tags: [a, always] }
    - { debug: { msg: never }, tags: never }
    - { file: { path: "{{ d }}/a", state: directory }, tags: b }
  handlers: [{ name: h, debug: { msg: handler } }]
