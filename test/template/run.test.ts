import { expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';

test('both dialects, hostvars and the libraries that load late work in the bundled program', async () => {
  const cwd = workspace({
    'inventory.yaml': `
all:
  vars: { ansible_connection: local }
  children:
    web: { hosts: { a: { ip: 192.0.2.1 }, b: { ip: 192.0.2.2, bad: "{{ absent }}" } } }
`,
    'play.yaml': `
- hosts: a
  gather_facts: false
  vars:
    peers: "{{#each groups.web as |host|}}{{ get (get hostvars host) 'ip' }};{{/each}}"
  tasks:
    - assert:
        that:
          - peers == '192.0.2.1;192.0.2.2;'
          - query('inventory_hostnames', 'web:!a') == ['b']
          - hostvars.b.bad is undefined
          - ip | ipmath(1) == hostvars.b.ip
          - ('a = [1]' | from_toml | json_query('a[0]')) == 1
- hosts: a
  gather_facts: false
  templating: jinja
  vars:
    ips: "{{ groups.web | map('extract', hostvars, 'ip') }}"
  tasks:
    - debug: { msg: "{{ ips | join('+') }}" }
`,
  });
  const { code, stdout, stderr } = await tsplay(['run', 'play.yaml'], { cwd });
  expect(stdout + stderr).toContain('192.0.2.1+192.0.2.2');
  expect(code).toBe(0);
});
