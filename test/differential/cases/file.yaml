nested folders all get the mode:
  tasks:
    - { file: { path: "{{ d }}/a/b/c", state: directory, mode: 0750 }, register: r }
    - debug: { msg: "{{ [r.path, r.state, r.mode] }}" }

symbolic modes build on the present one:
  given: { a: "", b: "", dir/x: "" }
  tasks:
    - file: { path: "{{ d }}/a", mode: "u+x,g=u,o=" }
    - file: { path: "{{ d }}/b", mode: "a+X,+w" }
    - file: { path: "{{ d }}/dir", mode: "g+ws,o-rx,+t" }

recurse with a capital X:
  given: { top/a: "", top/sub/run: "" }
  setup: chmod 744 top/sub/run
  tasks:
    - file: { path: "{{ d }}/top", state: directory, recurse: yes, mode: "u=rwX,g=rX,o=" }

touch always changes unless times are preserved:
  tasks:
    - { file: { path: "{{ d }}/a", state: touch, mode: "600" }, register: r }
    - file: { path: "{{ d }}/b", state: touch, modification_time: preserve, access_time: preserve }
    - debug: { msg: "{{ [r.dest, r.state, r.mode, r.size] }}" }

a fixed modification time:
  given: { a: "" }
  tasks:
    - file: { path: "{{ d }}/a", modification_time: "2021-03-04 05:06", modification_time_format: "%Y-%m-%d %H:%M" }
    - { stat: { path: "{{ d }}/a" }, register: r }
    - debug: { msg: "{{ '%F %T' | strftime(r.stat.mtime) }}" }

absent removes trees and links but not their targets:
  given: { tree/a/b: "", kept/c: "" }
  setup: ln -s kept link; ln -s nowhere broken
  tasks:
    - { file: { path: "{{ d }}/{{ item }}", state: absent }, loop: [tree, link, broken, never], register: r }
    - debug: { msg: "{{ r.results | map(attribute='changed') | list }}" }

links are made and repointed:
  given: { one: "1", two: "2" }
  setup: ln -s one old
  tasks:
    - { file: { src: two, dest: "{{ d }}/old", state: link }, register: r }
    - file: { src: "{{ d }}/one", dest: "{{ d }}/new", state: link, mode: "0600" }
    - debug: { msg: "{{ [r.dest, r.src, r.state] }}" }

links need force for a missing source or a file in the way:
  given: { a: "1", b: "2" }
  tasks:
    - { file: { src: nowhere, dest: "{{ d }}/c", state: link }, ignore_errors: true }
    - { file: { src: a, dest: "{{ d }}/b", state: link }, ignore_errors: true }
    - file: { src: nowhere, dest: "{{ d }}/e", state: link, force: true, follow: false }
    - file: { src: a, dest: "{{ d }}/b", state: link, force: true }

hard links:
  given: { a: "1" }
  tasks:
    - { file: { src: "{{ d }}/a", dest: "{{ d }}/b", state: hard }, register: r }
    - debug: { msg: "{{ r.state }}" }

the wrong kind or a missing file fails:
  given: { a: "", dir/b: "" }
  ignore_errors: true
  tasks:
    - { file: { path: "{{ d }}/none", mode: "0600" }, register: r }
    - file: { path: "{{ d }}/a", state: directory }
    - file: { path: "{{ d }}/dir", state: file }
    - debug: { msg: "{{ [r.msg, r.state] }}" }

a link to a folder counts as the folder:
  given: { real/a: "" }
  setup: ln -s real link
  tasks:
    - file: { path: "{{ d }}/link", state: directory, mode: "0700" }

stat of a file:
  given: { a: "text\n" }
  setup: chmod 4751 a
  tasks:
    - { stat: { path: "{{ d }}/a" }, register: r }
    - debug:
        msg: "{{ r.stat | dict2items | rejectattr('key', 'regex', 'time|^.id|_name|^inode|^dev$|^block|version|attr|mime|charset|usage') | items2dict }}"

stat of links and missing paths:
  given: { a: "text\n" }
  setup: ln -s a link; ln -s nowhere broken
  tasks:
    - { stat: { path: "{{ d }}/link" }, register: link }
    - { stat: { path: "{{ d }}/link", follow: true, checksum_algorithm: sha256 }, register: followed }
    - { stat: { path: "{{ d }}/broken" }, register: broken }
    - { stat: { path: "{{ d }}/none" }, register: missing }
    - debug:
        msg: "{{ [link.stat.lnk_target, link.stat.lnk_source, link.stat.checksum is defined, followed.stat.checksum,
          followed.stat.path, broken.stat.exists, broken.stat.lnk_source, missing.stat] }}"

slurp:
  given: { a: "é\n" }
  tasks:
    - { slurp: { src: "{{ d }}/a" }, register: r }
    - { slurp: { src: "{{ d }}/none" }, ignore_errors: true }
    - debug: { msg: "{{ [r.content, r.encoding, r.source, r.content | b64decode] }}" }

find by name and kind:
  given: { a.conf: "", b.txt: "", .c.conf: "", sub/e.conf: "", sub/deep/f.conf: "", .hid/g.conf: "" }
  setup: ln -s a.conf l.conf
  tasks:
    - find: "{{ item | combine({'paths': d}) }}"
      register: r
      loop:
        - { patterns: "*.conf,*.none" }
        - { patterns: ["*.conf"], recurse: true, depth: 2, excludes: "a*" }
        - { file_type: any, hidden: true }
        - { file_type: link }
        - { patterns: '[ab]\.', use_regex: true }
    - debug: { msg: "{{ [item.matched, item.files | map(attribute='path') | sort] }}" }
      loop: "{{ r.results }}"

find by size, age and content:
  given: { a: "one\ntwo\n", b: "a two\n", old: "" }
  setup: touch -d 2001-01-01 old
  tasks:
    - find: "{{ item | combine({'paths': [d, d + '/none']}) }}"
      register: r
      loop: [{ size: 7 }, { age: 2w }, { contains: two }, { contains: two, read_whole_file: true, size: "-6b" }]
    - debug: { msg: "{{ [item.examined, item.files | map(attribute='path') | sort, item.skipped_paths | list] }}" }
      loop: "{{ r.results }}"

tempfile:
  tasks:
    - { tempfile: { path: "{{ d }}", state: directory, prefix: x-, suffix: .y }, register: r }
    - debug: { msg: "{{ [r.mode, r.state, r.path is match(d + '/x-.+[.]y$')] }}" }
    - file: { path: "{{ r.path }}", state: absent }

check mode changes nothing:
  given: { a: "1\n" }
  check_mode: true
  tasks:
    - file: { path: "{{ d }}/dir", state: directory }
    - file: { path: "{{ d }}/a", mode: "0600" }
    - file: { path: "{{ d }}/a", state: absent }
    - copy: { dest: "{{ d }}/b", content: x }
    - lineinfile: { path: "{{ d }}/a", line: "2" }
    - tempfile: { path: "{{ d }}" }
