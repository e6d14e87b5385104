a skipped task overwrites what was registered:
  tasks:
    - { debug: { msg: first }, register: r }
    - { debug: { msg: second }, register: r, when: false }
    - debug: { msg: "{{ [r.msg is defined, r is skipped, r is changed] }}" }

a variable is read before the task that registers it:
  tasks:
    - debug: { msg: "{{ later | default('not yet') }}" }
    - { debug: { msg: x }, register: later }

a fact may be built from its own old value, but a var may not:
  vars: { path: /a }
  tasks:
    - set_fact: { path: "{{ path }}/b" }
    - debug: { msg: "{{ path }}" }
    - { debug: { msg: "{{ own }}" }, vars: { own: "{{ own }}" }, ignore_errors: true }

a broken variable is harmless until it is read:
  vars: { broken: "{{ missing }}" }
  tasks:
    - debug: { msg: "{{ [broken is defined, broken | default('-')] }}" }
    - { debug: { msg: "{{ broken }}" }, when: false }

templated keywords:
  vars: { lenient: true, tries: 2, dry: false }
  tasks:
    - { fail: {}, ignore_errors: "{{ lenient }}" }
    - { debug: { msg: x }, register: r, until: r.attempts | default(0) >= 1, retries: "{{ tries }}", delay: "{{ 0 }}" }
    - { debug: { msg: "{{ ansible_check_mode }}" }, check_mode: "{{ dry }}" }

set_fact with templated names and key=value words:
  tasks:
    - set_fact: { "{{ item }}_size": "{{ item | length }}" }
      loop: [ab, abc]
    - set_fact: word=yes number=7 text="a b"
    - debug: { msg: "{{ [ab_size, abc_size, word, number, text] }}" }

a cacheable fact:
  tasks:
    - set_fact: { remembered: 1, cacheable: true }
    - debug: { msg: "{{ [remembered, ansible_facts.remembered] }}" }

debug of a variable, and with verbosity:
  vars: { thing: { a: 1 } }
  tasks:
    - { debug: { var: thing.a }, register: r }
    - debug: { msg: hidden, verbosity: 3 }
    - debug:
    - debug: { msg: "{{ r['thing.a'] }}" }

failed_when can clear a failure of the module:
  tasks:
    - { fail: { msg: x }, failed_when: false, register: r }
    - { slurp: { src: "{{ d }}/none" }, failed_when: false, register: s }
    - debug: { msg: "{{ [r.failed, r.failed_when_result, s.content is defined, s is succeeded] }}" }

an error in changed_when fails the task:
  tasks:
    - { debug: { msg: x }, changed_when: missing.key, ignore_errors: true, register: r }
    - debug: { msg: "{{ r is failed }}" }

until inside a loop:
  tasks:
    - { debug: { msg: x }, loop: [1, 2], register: r, until: r.attempts | default(0) >= item, retries: 4, delay: 0 }
    - debug: { msg: "{{ r.results | map(attribute='attempts') | list }}" }

a block's vars reach rescue, and its condition does too:
  tasks:
    - vars: { word: inner }
      when: stop is not defined
      block: [fail: {}]
      rescue: [debug: { msg: "{{ word }}" }, set_fact: { stop: 1 }, debug: { msg: never }]
      always: [debug: { msg: never }]

a rescued task keeps what it registered, and notifications stand:
  tasks:
    - block:
        - { debug: { msg: x }, changed_when: true, notify: h }
        - { fail: { msg: why }, register: r }
      rescue: [debug: { msg: "{{ [r.msg, ansible_failed_task.action] }}" }]
  handlers: [{ name: h, debug: { msg: handler } }]

a failure in always is rescued outside:
  tasks:
    - block:
        - block: [debug: { msg: fine }]
          rescue: [debug: { msg: never }]
          always: [fail: { msg: late }, debug: { msg: never }]
      rescue: [debug: { msg: "{{ ansible_failed_result.msg }}" }]

run_once reads its condition on the first host:
  hosts: 2
  tasks:
    - { debug: { msg: x }, run_once: true, when: n == 2, register: r }
    - debug: { msg: "{{ r is skipped }}" }

run_once notifies, and a handler runs once:
  hosts: 2
  tasks:
    - { debug: { msg: x }, run_once: true, changed_when: true, notify: each }
    - { debug: { msg: y }, changed_when: true, notify: once }
  handlers:
    - { name: each, debug: { msg: each } }
    - { name: once, debug: { msg: once }, run_once: true }

hosts see what the others set in the task before:
  hosts: 3
  tasks:
    - set_fact: { mine: "{{ n * 10 }}" }
    - debug: { msg: "{{ ansible_play_hosts | map('extract', hostvars, 'mine') | sum }}" }

hostvars are rendered for their own host, and lack play vars:
  hosts: 2
  project: { group_vars/$case.yaml: { label: "host {{ n }}" } }
  vars: { of_play: 1 }
  tasks:
    - debug: { msg: "{{ [hostvars[groups[peers][1]].label, hostvars[inventory_hostname].of_play is defined] }}" }

delegation over a loop:
  hosts: 2
  tasks:
    - { debug: { msg: "{{ [inventory_hostname, n, item] }}" }, delegate_to: "{{ item }}", loop: "{{ groups[peers] }}", when: n == 1 }
    - { debug: { msg: "{{ n }}" }, delegate_to: localhost }

order:
  hosts: 3
  order: reverse_sorted
  tasks: [{ debug: { msg: "{{ n }}" }, run_once: true }]

handlers run for each serial batch:
  hosts: 2
  serial: 50%
  tasks: [{ debug: { msg: x }, changed_when: true, notify: h }]
  handlers: [{ name: h, debug: { msg: "{{ ansible_play_batch }}" } }]

of two handlers with one name only one runs:
  tasks: [{ debug: { msg: x }, changed_when: true, notify: h }]
  handlers: [{ name: h, debug: { msg: first } }, { name: h, debug: { msg: second } }]

the play's handler and a role's share a name:
  project:
    roles/shadowed/tasks/main.yaml: [{ debug: { msg: x }, changed_when: true, notify: shared }]
    roles/shadowed/handlers/main.yaml: [{ name: shared, debug: { msg: role } }]
  roles: [shadowed]
  handlers: [{ name: shared, debug: { msg: play } }]

imported handlers, and notify on a block:
  project: { more-handlers.yaml: [{ name: imported, debug: { msg: imported } }] }
  tasks:
    - notify: imported
      block: [{ debug: { msg: x }, changed_when: true }]
  handlers: [import_tasks: more-handlers.yaml]

a handler sees the latest values:
  tasks:
    - { debug: { msg: x }, changed_when: true, notify: h, vars: { of_task: 1 } }
    - set_fact: { late: 2 }
  handlers: [{ name: h, debug: { msg: "{{ [of_task is defined, late] }}" } }]

a role includes a role, and both see the outer one's values:
  project:
    roles/outer/defaults/main.yaml: { from_outer: 1, both: outer }
    roles/outer/tasks/main.yaml: [include_role: { name: inner }, debug: { msg: "{{ [both, role_name] }}" }]
    roles/inner/defaults/main.yaml: { both: inner }
    roles/inner/tasks/main.yaml: [debug: { msg: "{{ [from_outer, both, parameter, role_name, ansible_parent_role_names] }}" }]
  roles: [{ role: outer, parameter: 3 }]

a dependency sees the values of the role that needs it:
  project:
    roles/parent/meta/main.yaml: { dependencies: [{ role: child, passed: "{{ of_parent }}!" }] }
    roles/parent/defaults/main.yaml: { of_parent: parent, contested: parent }
    roles/parent/tasks/main.yaml: [debug: { msg: "{{ [of_child, contested, passed is defined] }}" }]
    roles/child/defaults/main.yaml: { of_child: child, contested: child }
    roles/child/tasks/main.yaml: [debug: { msg: "{{ [passed, contested] }}" }]
  roles: [parent]

a role twice with different vars:
  project:
    roles/repeated/tasks/main.yaml: [debug: { msg: "{{ which }}" }]
  roles: [{ role: repeated, vars: { which: 1 } }, { role: repeated, vars: { which: 2 } }]
  tasks: [debug: { msg: "{{ which is defined }}" }]

include_role without duplicates:
  project:
    roles/single/tasks/main.yaml: [debug: { msg: ran }]
  tasks:
    - include_role: { name: single, allow_duplicates: false }
    - include_role: { name: single, allow_duplicates: false }
    - include_role: { name: "{{ 'single' }}" }

a role picks its vars and tasks by a value:
  project:
    roles/picky/vars/Other.yml: { packages: [a] }
    roles/picky/vars/default.yml: { packages: [b] }
    roles/picky/tasks/setup-Other.yml: [debug: { msg: "{{ packages }}" }]
    roles/picky/tasks/main.yml:
      - { include_vars: "{{ item }}", with_first_found: ["{{ family }}-9.yml", "{{ family }}.yml", default.yml] }
      - include_tasks: "{{ lookup('first_found', ['setup-none.yml', 'setup-' + family + '.yml']) }}"
      - include_vars: "{{ lookup('first_found', {'files': ['none.yml', 'default.yml'], 'paths': ['vars']}) }}"
      - debug: { msg: "{{ packages }}" }
  roles: [{ role: picky, family: Other }]

an include's keywords do not reach its tasks, but a block's do:
  project: { fails.yaml: [fail: {}, debug: { msg: goes on }] }
  tasks:
    - block: [{ include_tasks: fails.yaml, ignore_errors: true }]
      rescue: [debug: { msg: rescued }]
    - block: [include_tasks: fails.yaml]
      ignore_errors: true
    - { import_tasks: fails.yaml, ignore_errors: true }

an empty include:
  project: { empty.yaml: "---\n# nothing\n" }
  tasks:
    - include_tasks: empty.yaml
    - debug: { msg: after }

an import's file name may come from play vars:
  project: { chosen.yaml: [debug: { msg: chosen }] }
  vars: { choice: chosen }
  tasks: [import_tasks: "{{ choice }}.yaml"]

anchors and merge keys:
  tasks:
    - &base { debug: { msg: "{{ word }}" }, vars: { word: one } }
    - { <<: *base, vars: { word: two } }

no_log hides nothing from later tasks:
  tasks:
    - { set_fact: { hidden: value }, no_log: true, register: r }
    - debug: { msg: "{{ [hidden | length, r.ansible_facts.hidden | length] }}" }

magic variables:
  name: Named play
  project: { roles/magic/tasks/main.yaml: [debug: { msg: "{{ [ansible_role_name, ansible_play_role_names] }}" }] }
  roles: [magic]
  tasks:
    - debug:
        msg: "{{ [ansible_play_name, inventory_hostname_short, playbook_dir, inventory_dir, inventory_file, ansible_run_tags,
          ansible_diff_mode, ansible_verbosity, ansible_version.major, ansible_connection, vars.n] }}"
