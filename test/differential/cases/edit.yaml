lineinfile replaces the last match, or the first:
  given: { a: "x=1\ny=1\nx=2\n", b: "x=1\ny=1\nx=2\n" }
  tasks:
    - { lineinfile: { path: "{{ d }}/a", regexp: ^x=, line: x=3 }, register: r }
    - lineinfile: { path: "{{ d }}/b", regexp: ^x=, line: x=3, firstmatch: yes }
    - debug: { msg: "{{ [r.msg, r.backup] }}" }

lineinfile with no final newline:
  given: { a: "one", b: "one" }
  tasks:
    - { lineinfile: { path: "{{ d }}/a", line: two }, register: r }
    - lineinfile: { path: "{{ d }}/b", line: one }
    - debug: { msg: "{{ r.msg }}" }

lineinfile anchors:
  given: { a: "[a]\nx\n[b]\ny\n" }
  tasks:
    - lineinfile: { path: "{{ d }}/a", line: after, insertafter: '^\[' }
    - lineinfile: { path: "{{ d }}/a", line: before, insertbefore: '^\[', firstmatch: true }
    - lineinfile: { path: "{{ d }}/a", line: top, insertbefore: BOF }
    - lineinfile: { path: "{{ d }}/a", line: bottom, insertbefore: ^nothing }

lineinfile prefers the regexp to the anchor:
  given: { a: "#Port 22\nListen\nPort 23\n", b: "#Port 22\nListen\n" }
  tasks:
    - lineinfile: { path: "{{ d }}/{{ item }}", regexp: ^Port, insertafter: ^#Port, line: Port 24 }
      loop: [a, b]

lineinfile does not repeat a line that the regexp misses:
  given: { a: "old\n" }
  tasks:
    - lineinfile: { path: "{{ d }}/a", regexp: ^old$, line: new }

lineinfile backrefs:
  given: { a: "opts=\"quiet\"\nname: x\n" }
  tasks:
    - lineinfile: { path: "{{ d }}/a", backrefs: true, regexp: '^opts="(?!.*splash)(?P<old>.*)"$', line: 'opts="\g<old> splash"' }
    - lineinfile: { path: "{{ d }}/a", backrefs: true, regexp: '^(none)', line: '\1!' }

lineinfile search_string:
  given: { a: "a.*b\naxb\n" }
  tasks:
    - lineinfile: { path: "{{ d }}/a", search_string: ".*", line: 'c\1' }

lineinfile absent:
  given: { a: "x=1\ny\nx=2\nyy\n" }
  tasks:
    - { lineinfile: { path: "{{ d }}/a", regexp: "(?i)^X", state: absent, backup: true }, register: r }
    - lineinfile: { path: "{{ d }}/a", line: y, state: absent }
    - { lineinfile: { path: "{{ d }}/none", line: y, state: absent }, register: missing }
    - debug: { msg: "{{ [r.found, r.msg, r.backup != '', missing.msg] }}" }

lineinfile creates only when asked:
  tasks:
    - { lineinfile: { path: "{{ d }}/a", line: x }, ignore_errors: true, register: r }
    - lineinfile: { path: "{{ d }}/new/b", line: x, create: true, mode: "0600" }
    - debug: { msg: "{{ [r.rc, r.msg] }}" }

lineinfile with only the mode to change, and through a link:
  given: { real: "x\n" }
  setup: ln -s real link
  tasks:
    - { lineinfile: { path: "{{ d }}/real", line: x, mode: "0600" }, register: r }
    - lineinfile: { path: "{{ d }}/link", line: "" }
    - debug: { msg: "{{ r.msg }}" }

blockinfile inserts, updates and removes:
  given:
    a: "top\nbottom"
    b: "top\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\nbottom\n"
    c: "top\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\nbottom\n"
  tasks:
    - blockinfile: { path: "{{ d }}/{{ item.0 }}", block: "{{ item.1 }}" }
      loop: [[a, "one\ntwo"], [b, "new\n"], [c, ""]]
      register: r
    - debug: { msg: "{{ r.results | map(attribute='msg') | list }}" }

blockinfile markers, anchors and blank lines:
  given: { a: "<a>\n</a>\n" }
  tasks:
    - blockinfile: { path: "{{ d }}/a", block: x, marker: "<!-- {mark} -->", marker_begin: on, marker_end: "off", insertafter: <a> }
    - blockinfile: { path: "{{ d }}/a", block: y, insertbefore: </a>, prepend_newline: true, append_newline: true }
    - blockinfile: { path: "{{ d }}/a", block: z, marker: "{mark}", insertbefore: BOF }

blockinfile and a missing file:
  tasks:
    - { blockinfile: { path: "{{ d }}/a", block: x }, ignore_errors: true }
    - { blockinfile: { path: "{{ d }}/new/b", block: x, create: true }, register: r }
    - debug: { msg: "{{ r.msg }}" }

replace with groups:
  given: { fstab: "/dev/a / ext4\n/dev/b none swap sw\n/dev/c none swap sw\n" }
  tasks:
    - { replace: { path: "{{ d }}/fstab", regexp: '^([^#].*\sswap\s.*)$', replace: '# \1' }, register: r }
    - debug: { msg: "{{ [r.msg, r.rc] }}" }

replace within a section:
  given: { a: "x\n[a]\nx\n[b]\nx\n[b]\n", b: "x\n[a]\nx\n", c: "x\n[b]\nx\n[b]\nx\n" }
  tasks:
    - replace: { path: "{{ d }}/a", regexp: x, replace: y, after: '\[a\]', before: '\[b\]' }
    - replace: { path: "{{ d }}/b", regexp: '^x\n', after: '\[a\]' }
    - replace: { path: "{{ d }}/c", regexp: x, replace: 'y\ty', before: '\[b\]' }
    - replace: { path: "{{ d }}/c", regexp: x, after: nothing }

replace across lines, and with no file:
  given: { a: "one\n\n\ntwo\n" }
  tasks:
    - replace: { path: "{{ d }}/a", regexp: '\n{2,}', replace: '\n' }
    - { replace: { path: "{{ d }}/none", regexp: x }, ignore_errors: true }
