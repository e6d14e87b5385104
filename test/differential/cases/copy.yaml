content and what is returned:
  tasks:
    - { copy: { dest: "{{ d }}/a", content: "é\n", mode: 0640 }, register: r }
    - debug: { msg: "{{ [r.dest, r.checksum, r.md5sum | default(none), r.mode, r.size, r.state] }}" }

content that is empty or not text:
  tasks:
    - copy: { dest: "{{ d }}/empty", content: "" }
    - copy: { dest: "{{ d }}/json", content: { b: [1, true, null], a: é } }
    - copy: { dest: "{{ d }}/number", content: 12 }

an existing file keeps its mode and is backed up:
  given: { a: old }
  setup: chmod 751 a
  tasks:
    - { copy: { dest: "{{ d }}/a", content: new, backup: yes }, register: r }
    - debug: { msg: "{{ r.backup_file is defined }}" }

force false leaves a file alone:
  given: { a: old }
  tasks:
    - copy: { dest: "{{ d }}/a", content: new, force: no, mode: "0600" }
    - copy: { dest: "{{ d }}/b", content: new, force: no }

into a folder, and into one that is made:
  project: { files/plain.txt: "plain\n" }
  ignore_errors: true
  tasks:
    - { copy: { src: plain.txt, dest: "{{ d }}" }, register: r }
    - copy: { src: plain.txt, dest: "{{ d }}/x/y/", directory_mode: "0710" }
    - copy: { src: plain.txt, dest: "{{ d }}/none/plain.txt" }
    - debug: { msg: "{{ r.dest }}" }

a folder with and without its slash:
  project: { files/site/a: "1", files/site/sub/b: "2" }
  tasks:
    - copy: { src: site, dest: "{{ d }}/with", mode: "0600" }
    - copy: { src: site/, dest: "{{ d }}/flat", directory_mode: "0750" }

preserve takes the mode of the source:
  given: { from: "x" }
  setup: chmod 750 from
  tasks:
    - copy: { src: "{{ d }}/from", dest: "{{ d }}/a", mode: preserve }
    - copy: { src: "{{ d }}/from", dest: "{{ d }}/b" }

a link is replaced unless followed:
  given: { real: old }
  setup: ln -s real one; ln -s real two
  tasks:
    - copy: { dest: "{{ d }}/one", content: first }
    - copy: { dest: "{{ d }}/two", content: second, follow: true }

validate:
  given: { a: good }
  tasks:
    - { copy: { dest: "{{ d }}/a", content: bad, validate: "grep -q good %s" }, ignore_errors: true, register: r }
    - copy: { dest: "{{ d }}/b", content: good, validate: "grep -q 'go*d' %s" }
    - debug: { msg: "{{ r.exit_status }}" }

remote_src with a file:
  given: { a: "1", dir/x: "" }
  setup: chmod 700 a
  tasks:
    - { copy: { src: "{{ d }}/a", dest: "{{ d }}/dir", remote_src: true }, register: r }
    - { copy: { src: "{{ d }}/none", dest: "{{ d }}/b", remote_src: true }, ignore_errors: true }
    - debug: { msg: "{{ [r.dest, r.checksum] }}" }

remote_src with a folder:
  given: { from/a: "1", from/sub/b: "2", to/a: old, to/other: "3" }
  tasks:
    - copy: { src: "{{ d }}/from/", dest: "{{ d }}/to", remote_src: true }

remote_src keeps modes in a folder:
  given: { from/run: "1", from/private/key: "2", to/other: "" }
  setup: chmod 755 from/run; chmod 600 from/private/key; chmod 700 from/private; ln -s run from/link
  tasks:
    - copy: { src: "{{ d }}/from", dest: "{{ d }}/to", remote_src: true }

a template with loops and an include:
  project:
    templates/hosts.j2: "# {{ ansible_managed }}\n{% for name, port in ports.items() %}\n  {{ name }}={{ port }}\n{% endfor %}\n{% include 'tail.j2' %}\n"
    templates/tail.j2: "end {{ ports | length }}\n"
  vars: { ports: { web: 80, db: 5432 } }
  tasks:
    - { template: { src: hosts.j2, dest: "{{ d }}/", mode: "u=rw,go=" }, register: r }
    - debug: { msg: "{{ [r.dest, r.checksum] }}" }

template options:
  project: { templates/odd.j2: "  {% if true %}\n[[ word ]] {{ word }}\n  {% endif %}\n" }
  vars: { word: é }
  tasks:
    - template: { src: odd.j2, dest: "{{ d }}/a", lstrip_blocks: true, newline_sequence: '\r\n', output_encoding: latin-1 }
    - template: { src: odd.j2, dest: "{{ d }}/b", trim_blocks: false, variable_start_string: "[[", variable_end_string: "]]" }

an undefined variable in a template fails the task:
  project: { templates/broken.j2: "{{ not_defined }}\n" }
  tasks:
    - { template: { src: broken.j2, dest: "{{ d }}/a" }, ignore_errors: true }

assemble:
  given: { parts/20-b: "two\n", parts/10-a: one, parts/.30-c: "three\n", parts/skip: "no\n" }
  tasks:
    - assemble: { src: "{{ d }}/parts", dest: "{{ d }}/a", regexp: '\d', delimiter: "# --", mode: "0640" }
    - assemble: { src: "{{ d }}/parts", dest: "{{ d }}/b", ignore_hidden: true, remote_src: false }

fetch:
  given: { a: "1" }
  tasks:
    - { fetch: { src: "{{ d }}/a", dest: "{{ d }}/back/", flat: true }, register: r }
    - fetch: { src: "{{ d }}/none", dest: "{{ d }}/b", flat: true, fail_on_missing: false }
    - { fetch: { src: "{{ d }}/none", dest: "{{ d }}/b", flat: true }, ignore_errors: true }
    - debug: { msg: "{{ [r.dest, r.checksum] }}" }

unarchive a tar file:
  given: { app/bin/tool: run, app/readme: text, out/other: "" }
  setup: chmod 755 app/bin/tool; ln -s bin/tool app/link; tar -czf a.tgz app; rm -r app
  tasks:
    - { unarchive: { src: "{{ d }}/a.tgz", dest: "{{ d }}/out", list_files: true }, register: r }
    - debug: { msg: "{{ [r.files | sort, r.dest] }}" }

unarchive with options and creates:
  given: { app/a: "1", app/b: "2", out/other: "" }
  setup: tar -cJf a.xz app; rm -r app
  tasks:
    - unarchive:
        src: "{{ d }}/a.xz"
        dest: "{{ d }}/out"
        remote_src: true
        extra_opts: [--strip-components=1]
        exclude: [app/b]
        creates: "{{ d }}/out/a"

unarchive a zip file:
  given: { app/a: "1", app/sub/b: "2", out/other: "" }
  setup: zip -qr a.zip app; rm -r app
  tasks:
    - unarchive: { src: "{{ d }}/a.zip", dest: "{{ d }}/out", remote_src: true, mode: "go-rx" }
    - { unarchive: { src: "{{ d }}/a.zip", dest: "{{ d }}/none", remote_src: true }, ignore_errors: true }

get_url with a sum:
  given: { tool: payload }
  setup: sha256sum tool >sums; mkdir out
  tasks:
    - get_url: { url: "file://{{ d }}/tool", dest: "{{ d }}/out/a", checksum: "sha256:file://{{ d }}/sums", mode: "0755" }
      register: r
    - { get_url: { url: "file://{{ d }}/tool", dest: "{{ d }}/out/b", checksum: "md5:{{ '0' * 32 }}" }, ignore_errors: true }
    - get_url: { url: "file://{{ d }}/tool", dest: "{{ d }}/out", force: true, mode: "0644" }
    - debug: { msg: "{{ [r.dest, r.mode, r.size] }}" }
