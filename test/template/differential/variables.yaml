word: hello
phrase: "The quick  brown-fox"
padded: "  both sides \n"
lines: "one\ntwo\n\nfour\n"
accents: "żółć 🙂"
empty: ""
nothing: null
count: 7
ratio: 2.5
whole: 2.0
enabled: true
digits: "42"
numbers: [3, 1, 2, 3]
names: [carol, Bob, alice]
nested: [1, [2, [3, null]], []]
settings: { port: 80, host: web, tls: { enabled: false, ciphers: [a, b] } }
overrides: { port: 443, tls: { enabled: true, ciphers: [b, c] } }
tricky: { items: 1, keys: 2, constructor: 3, "a.b": 4 }
users:
  - { name: ann, uid: 1002, admin: true, groups: [wheel, dev], team: Ops }
  - { name: ben, uid: 1001, admin: false, groups: [], team: dev }
  - { name: cy, uid: 1003, admin: true, groups: [dev], team: ops, shell: /bin/zsh }
tree:
  - { name: a, children: [{ name: b, children: [{ name: c }] }, { name: d }] }
done: { changed: true, failed: false, rc: 0, stdout: "v1.2.3\nok" }
looped: { results: [{ changed: false }, { changed: true }] }
awkward: ["", "yes", "1.5", "null", "a: b", "- x", "it's", "#x", "a #b", " x", "1e3", "0644", "2020-01-02", "a,b", "x:y", "*", "é", "a\tb", "12:30"]
essay: "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore et dolore magna aliqua, ut enim ad minim veniam, quis nostrud exercitation ullamco laboris."
derived: "{{ word }} world"
derived_list: "{{ numbers + [9] }}"
broken: "{{ absent }} text"
folded_list: "{{ numbers }}\n"
folded_number: "{{ count }}\n"
folded_text: "{{ word }}\n"
folded_block: "{% if enabled %}\n{{ numbers }}\n{% endif %}\n"
folded_empty: "{% if false %}x{% endif %}\n"
