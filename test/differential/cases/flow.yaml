when with a list, and what a skip registers:
  tasks:
    - { debug: { msg: both }, when: [1 < 2, "'a' in 'abc'"] }
    - { command: "true", when: [true, n == 2], register: r }
    - debug: { msg: "{{ [r.skipped, r.changed, r.skip_reason, r.false_condition, r is skipped, r is succeeded] }}" }

a block's condition is read for each task:
  tasks:
    - set_fact: { go: true }
    - when: go
      block:
        - set_fact: { go: false }
        - debug: { msg: late }

rescue and always:
  tasks:
    - block:
        - { name: Break, fail: { msg: broken } }
        - debug: { msg: never }
      rescue:
        - debug: { msg: "{{ [ansible_failed_task.name, ansible_failed_result.msg] }}" }
      always:
        - debug: { msg: always }
    - debug: { msg: after }

a failure in rescue reaches the outer block:
  tasks:
    - block:
        - block: [fail: {}]
          rescue: [fail: { msg: again }]
          always: [debug: { msg: inner always }]
        - debug: { msg: never }
      rescue: [debug: { msg: "{{ ansible_failed_result.msg }}" }]

ignore_errors on a block keeps rescue out:
  tasks:
    - ignore_errors: true
      block: [fail: {}, debug: { msg: goes on }]
      rescue: [debug: { msg: never }]

an undefined variable can be rescued:
  tasks:
    - block: [debug: { msg: "{{ missing.key }}" }]
      rescue: [debug: { msg: rescued }]
    - { debug: { msg: x }, when: missing > 1, ignore_errors: true }

always runs before a host fails:
  alone: true
  tasks:
    - block: [fail: {}]
      always: [debug: { msg: always }]
    - debug: { msg: never }

assert:
  tasks:
    - { assert: { that: [n == 1, d is string], success_msg: fine }, register: good }
    - { assert: { that: [true, n > 1], fail_msg: "n is {{ n }}" }, register: bad, ignore_errors: true }
    - debug: { msg: "{{ [good.msg, bad.msg, bad.assertion, bad.evaluated_to] }}" }

what a loop registers:
  tasks:
    - { command: "echo {{ item }}", loop: [a, b], when: item != 'b', register: r }
    - debug:
        msg: "{{ [r.changed, r.msg, r.results | map(attribute='item') | list, r.results[0].stdout,
          r.results[1].skipped, r.results[0].ansible_loop_var] }}"

an empty loop, and one that skips every item:
  tasks:
    - { debug: { msg: x }, loop: [], register: empty }
    - { debug: { msg: x }, loop: [1], when: false, register: all }
    - debug: { msg: "{{ [empty.results, empty.skipped, empty.changed, all.skipped, all.msg] }}" }

a loop goes on after a failed item:
  tasks:
    - { assert: { that: item != 2 }, loop: [1, 2, 3], register: r, ignore_errors: true }
    - debug: { msg: "{{ [r.failed, r.msg, r.results | map(attribute='failed') | list] }}" }

a loop over something undefined is skipped by its condition:
  tasks:
    - { debug: { msg: x }, loop: "{{ missing }}", when: missing is defined }
    - { debug: { msg: x }, loop: "{{ 'text' }}", ignore_errors: true }

loop_control:
  tasks:
    - debug: { msg: "{{ [x, i, ansible_loop.revindex, ansible_loop.last, ansible_loop.previtem | default('-'), ansible_loop.allitems] }}" }
      loop: [a, b]
      loop_control: { loop_var: x, index_var: i, extended: true, label: "{{ i }}" }

break_when:
  tasks:
    - { debug: { msg: "{{ item }}" }, loop: [1, 2, 3], loop_control: { break_when: item == 2 } }

set_fact builds up over a loop:
  tasks:
    - { set_fact: { squares: "{{ squares | default([]) + [item * item] }}" }, loop: "{{ range(1, 4) | list }}" }
    - debug: { msg: "{{ squares }}" }

an item sees the result of the one before:
  tasks:
    - { debug: { msg: "{{ r.msg | default('') }}{{ item }}" }, loop: [a, b, c], register: r }

with_items flattens one level, and with_list none:
  tasks:
    - { debug: { msg: "{{ item }}" }, with_items: [a, [b, [c]]] }
    - { debug: { msg: "{{ item }}" }, with_list: [a, [b]] }
    - { debug: { msg: "{{ item }}" }, with_items: single }

with_dict, with_nested and with_together:
  tasks:
    - { debug: { msg: "{{ item }}" }, with_dict: { b: 1, a: 2 } }
    - { debug: { msg: "{{ item }}" }, with_nested: [[a, b], [1, 2]] }
    - { debug: { msg: "{{ item }}" }, with_together: [[a, b], [1]] }
    - { debug: { msg: "{{ item }}" }, with_indexed_items: [a, b] }

with_subelements and with_sequence:
  vars: { users: [{ name: a, keys: [1, 2] }, { name: b }] }
  tasks:
    - { debug: { msg: "{{ [item.0.name, item.1] }}" }, with_subelements: ["{{ users }}", keys, { skip_missing: true }] }
    - { debug: { msg: "{{ item }}" }, with_sequence: start=2 end=6 stride=2 format=n%02d }

with_fileglob and with_first_found:
  project: { files/globbed/a.txt: "", files/globbed/b.md: "", files/second.txt: "" }
  tasks:
    - { debug: { msg: "{{ item }}" }, with_fileglob: ["globbed/*.txt"] }
    - { debug: { msg: "{{ item }}" }, with_first_found: [first.txt, second.txt] }

handlers run once, in their own order:
  tasks:
    - { file: { path: "{{ d }}/a", state: directory }, notify: [second, first] }
    - { file: { path: "{{ d }}/b", state: directory }, notify: second }
    - debug: { msg: last task }
  handlers:
    - { name: first, debug: { msg: first } }
    - { name: unused, debug: { msg: unused } }
    - { name: second, debug: { msg: second } }

listen, and a handler that notifies:
  tasks:
    - { debug: { msg: x }, changed_when: true, notify: topic }
  handlers:
    - { name: a, listen: topic, debug: { msg: a }, changed_when: true, notify: c }
    - { name: b, listen: [topic], debug: { msg: b }, when: false }
    - { name: c, debug: { msg: c } }

flush_handlers:
  tasks:
    - { debug: { msg: x }, changed_when: true, notify: h }
    - { meta: flush_handlers, when: false }
    - debug: { msg: before }
    - meta: flush_handlers
    - { debug: { msg: after }, changed_when: true, notify: h }
  handlers:
    - { name: h, debug: { msg: handler } }

handlers run after each section:
  post_tasks: [{ debug: { msg: post }, changed_when: true, notify: h }]
  tasks: [{ debug: { msg: main }, changed_when: true, notify: h }]
  pre_tasks: [{ debug: { msg: pre }, changed_when: true, notify: h }]
  handlers: [{ name: h, debug: { msg: handler } }]

a handler with a templated name and a loop:
  vars: { service: web }
  tasks: [{ debug: { msg: x }, changed_when: item == 2, loop: [1, 2], notify: "restart {{ service }}" }]
  handlers: [{ name: "restart {{ service }}", debug: { msg: "{{ item }}" }, loop: [a, b] }]

a failed task notifies nobody:
  tasks: [{ debug: { msg: x }, changed_when: true, failed_when: true, ignore_errors: true, notify: h }]
  handlers: [{ name: h, debug: { msg: handler } }]

force_handlers:
  alone: true
  force_handlers: true
  tasks: [{ debug: { msg: x }, changed_when: true, notify: h }, fail: {}]
  handlers: [{ name: h, debug: { msg: handler } }]

end_host and end_play:
  hosts: 2
  plays:
    - tasks: [{ meta: end_host, when: n == 1 }, debug: { msg: stays }, meta: end_play, debug: { msg: never }]
    - tasks: [debug: { msg: next play }]

run_once shares its result:
  hosts: 2
  tasks:
    - { command: "echo {{ n }}", run_once: true, register: r }
    - { set_fact: { chosen: "{{ n }}" }, run_once: true }
    - debug: { msg: "{{ [r.stdout, chosen] }}" }

serial batches:
  hosts: 3
  serial: [1, 2]
  tasks:
    - debug: { msg: "{{ [ansible_play_batch, ansible_play_hosts | length] }}" }
    - { debug: { msg: once }, run_once: true }

a failed host leaves the others running:
  hosts: 2
  alone: true
  plays:
    - tasks: [{ fail: {}, when: n == 1 }, debug: { msg: "{{ [ansible_play_hosts, ansible_play_hosts_all] }}" }]
    - tasks: [debug: { msg: next play }]

any_errors_fatal:
  hosts: 2
  alone: true
  any_errors_fatal: true
  tasks: [{ fail: {}, when: n == 1 }, debug: { msg: never }]

max_fail_percentage:
  hosts: 3
  alone: true
  max_fail_percentage: 40
  tasks: [{ fail: {}, when: n == 1 }, debug: { msg: goes on }, { fail: {}, when: n == 2 }, debug: { msg: never }]

delegate_to and delegate_facts:
  hosts: 2
  tasks:
    - { set_fact: { mine: "{{ n }}" }, delegate_to: "{{ groups[peers][1] }}", when: n == 1 }
    - { set_fact: { given: "{{ n }}" }, delegate_to: "{{ groups[peers][1] }}", delegate_facts: true, when: n == 1 }
    - debug: { msg: "{{ [mine | default('-'), given | default('-')] }}" }

the free strategy:
  hosts: 2
  strategy: free
  tasks: [set_fact: { twice: "{{ n * 2 }}" }, debug: { msg: "{{ twice }}" }]

group_by and add_host:
  hosts: 2
  tasks:
    - group_by: { key: "number_{{ n }}", parents: numbered }
    - add_host: { name: added, groups: extras, colour: red }
    - debug: { msg: "{{ [groups.numbered | sort, groups.extras, hostvars.added.colour, 'number_1' in group_names] }}" }
