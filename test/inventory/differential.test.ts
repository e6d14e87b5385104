import { execFile } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ansibleBin } from '../support/ansible.js';
import { tsplay, workspace } from '../support/cli.js';
import { load } from './load.js';

async function ansible(program: string, args: string[], cwd: string): Promise<string> {
  const env = {
    ...process.env,
    LC_ALL: 'C.UTF-8',
    ANSIBLE_HOME: join(cwd, '.ansible'),
    ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: '1',
  };
  return (await promisify(execFile)(ansibleBin(program), args, { cwd, env })).stdout;
}

const INI = String.raw`
lonely ansible_host=192.0.2.1   # a comment
moved
; another comment
[web]
web[01:03].example.test:2222 role=front
moved
192.0.2.[8:12:2]
[a:c]-edge
2001:db8::5
[2001:db8::6]:2200

[db] # with a comment
db-[a:b]-[1:2] int=5 negative=-3 float=1.5 hex=0x1F padded=0644 zero=000 under=1_000 power=1e3 version=1.2.3
types yes=yes true=true bool=True none=None empty= quoted="a b" number="7" text="'7'" equals=a=b
shapes list="[1, 'two', [3]]" dict="{'a': {'b': None}, 'c': [True]}" pair=1,2 words=a,b broken="[1" escaped=a\ b
templated later="{{ role }}-x" unicode=héllo

[db:vars]
spaced = two words
number = 5
quoted = "text"
commented = 5 # five
kept = five # five
list = ['a', "b",]
escape = 'a\tb'
parens = (3)

[site:children]
web
db
empty

[empty]

[site:vars]
role=site
depth=site
[web:vars]
depth=web
[all:vars]
depth=all
everywhere=1
`;

const YAML = `
all:
  hosts:
    direct:
    'range[1:3]': { from_range: yes }
  vars:
    scalars: [yes, No, on, OFF, y, n, ~, null, '', 0644, 0o644, 089, 0x1f, 0b11, 1_000, +1, 1.5, 1e3, 1.0e+3, .5, 1., '1', 1.2.3, -.5]
    sixty: 22:22
    not_sixty: 8080:80
    tagged: [!!str 1, !!int '2', !!float 3]
    raw: !unsafe '{{ not_a_template }}'
    folded: >
      one
      two
    literal: |-
      one
       two
    base: &base { a: 1, b: 1 }
    other: &other { b: 2, c: 2 }
    merged: { c: 3, <<: [*base, *other] }
  children:
    a_group:
      vars: { winner: a, prioritised: a, ansible_group_priority: 10 }
      hosts: { both: , 'ported:2222': }
    z_group:
      vars: { prioritised: z, by_name: z }
      hosts: { both: { own: 1 } }
    m_group:
      vars: { by_name: m, deep: m }
      hosts: both
      children:
        b_child:
          vars: { deep: child }
          hosts: { both: { more: 2 } }
top:
  children: { z_group: }
nothing:
`;

const levels = (place: string, ...names: string[]): string => names.map((name) => `${name}: ${place}\n`).join('');

const CASES: Record<string, { files: Record<string, string>; args: string[] }> = {
  'an INI file': { files: { hosts: INI }, args: ['-i', 'hosts'] },
  'a YAML file': { files: { 'hosts.yml': YAML }, args: ['-i', 'hosts.yml'] },
  'a folder, with group_vars and host_vars beside it and beside the playbook': {
    files: {
      'inv/10-first.ini':
        '[web]\nw1 h=inline i=inline j=inline\n[parent:children]\nweb\n[web:vars]\nb=inline\nc=inline\n[all:vars]\na=all\nb=all',
      'inv/20-more/second.yaml': 'web: { hosts: { w2: } }\ndb: { hosts: { w1: { k: second } } }',
      'inv/notes.md': 'not an inventory',
      'inv/old.ini~': '[stale]\nx',
      'inv/.hidden': '[hidden]\nx',
      'inv/group_vars/all/1.yml': levels('all-1', 'c', 'd', 'e', 'files'),
      'inv/group_vars/all/2/deeper.json': '{"files": "all-2"}',
      'inv/group_vars/all/readme.txt': 'not: read',
      'inv/group_vars/all.yml': 'hidden: by the folder',
      'inv/group_vars/parent': levels('parent', 'e', 'f'),
      'inv/group_vars/web.yaml': levels('web', 'f', 'g', 'h'),
      'inv/group_vars/db.yml': '# nothing yet',
      'inv/host_vars/w1/main.yml': levels('host', 'i', 'j'),
      'play/group_vars/all.yml': levels('play-all', 'd', 'e'),
      'play/group_vars/parent.yml': levels('play-parent', 'g'),
      'play/host_vars/w1.yml': levels('play-host', 'j'),
    },
    args: ['-i', 'inv', '--playbook-dir', 'play'],
  },
  'programs, a second file and a list of hosts': {
    files: {
      'meta.sh': `#!/bin/sh\necho '{"web": {"hosts": ["a", "b"], "vars": {"x": 1}, "children": ["db"]}, "db": ["c"], "_meta": {"hostvars": {"a": {"x": [2], "u": {"__ansible_unsafe": "{{ u }}"}}}}}'`,
      'each.sh': `#!/bin/sh\nif [ "$1" = --list ]; then echo '{"old": ["d", "a"]}'; else echo "{\\"asked\\": \\"$2\\"}"; fi`,
      'sub/later.ini': '[db]\nc x=3\n[web:vars]\nx=4',
      'sub/group_vars/old.yml': 'beside: later',
    },
    args: ['-i', 'meta.sh', '-i', 'each.sh', '-i', 'sub/later.ini', '-i', 'e,192.0.2.9:2222,'],
  },
};

describe.concurrent('beside the real Ansible', () => {
  test.for(Object.entries(CASES))('--list agrees on %s', async ([, { files, args }], { expect }) => {
    const cwd = workspace(files);
    for (const file of Object.keys(files)) if (file.endsWith('.sh')) chmodSync(join(cwd, file), 0o755);
    const [theirs, ours] = await Promise.all([
      ansible('ansible-inventory', [...args, '--list'], cwd).then(JSON.parse),
      tsplay(['inventory', ...args, '--list', '--show-secrets', '--templating', 'jinja'], { cwd }),
    ]);
    expect(ours.code, ours.stderr).toBe(0);
    delete theirs._meta.profile;
    expect(JSON.parse(ours.stdout)).toEqual(theirs);
  });

  test('--graph agrees', async ({ expect }) => {
    const cwd = workspace({ hosts: INI });
    const { stdout } = await tsplay(['inventory', '-i', 'hosts', '--graph'], { cwd });
    expect(stdout).toBe(await ansible('ansible-inventory', ['-i', 'hosts', '--graph'], cwd));
  });

  test('patterns name the same hosts in the same order', async () => {
    const patterns = [
      ...[
        'all',
        '*',
        'ungrouped',
        'site',
        'db:web',
        'db,web',
        'db, lonely',
        'site:!web',
        '!web',
        'site:&db',
        '!db:site',
      ],
      ...[
        'all:!db:&site',
        'web*',
        '*.example.test',
        'db-?-1',
        'db-[ab]-2',
        '192.0.2.*',
        '~(web|db-a)',
        '~.*edge$',
        'd*',
      ],
      ...[
        'web[0]',
        'web[-1]',
        'web[1:3]',
        'web[8:]',
        'db[0]:web[0]',
        '2001:db8::5',
        'localhost',
        'empty',
        'nothing:types',
      ],
    ];
    const { inventory, folder } = load({ hosts: INI, 'patterns.json': JSON.stringify({ patterns }) });
    const each =
      "[{% for p in patterns %}{{ query('inventory_hostnames', p) | to_json }},{% endfor %}{{ groups | to_json }}]";
    const args = [
      'localhost',
      '-i',
      'hosts',
      '-e',
      '@patterns.json',
      '-m',
      'debug',
      '-a',
      JSON.stringify({ msg: each }),
    ];
    const printed = await ansible('ansible', args, folder);
    const { msg } = JSON.parse(printed.slice(printed.indexOf('{')));
    const theirs = typeof msg === 'string' ? JSON.parse(msg) : msg;
    expect(Object.fromEntries(inventory.groups())).toEqual(theirs.pop());
    expect(patterns.map((pattern) => [pattern, inventory.match(pattern)])).toEqual(
      patterns.map((pattern, index) => [pattern, theirs[index]]),
    );
  });
});
