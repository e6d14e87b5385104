import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';
import { load } from './load.js';

test.each([
  [
    'a group cycle in INI',
    'h.ini',
    '[a:children]\nb\n[b:children]\nc\n[c:children]\na',
    'h.ini:6:1: error: groups form a cycle: a -> b -> c -> a',
  ],
  [
    'a group cycle in YAML',
    'h.yml',
    'a:\n  children:\n    b:\n      children:\n        a:',
    'h.yml:5:9: error: groups form a cycle: a -> b -> a',
  ],
  ['all as a child', 'h.ini', '[a:children]\nall', 'h.ini:2:1: error: groups form a cycle: all -> a -> all'],
  [
    'a billion hosts',
    'h.ini',
    '[a]\nn[1:1000000000]',
    'h.ini:2:1: error: "n[1:1000000000]" stands for 1,000,000,000 hosts',
  ],
  [
    'a billion hosts as a product',
    'h.yml',
    'a:\n  hosts:\n    n[1:1000]-[1:1000]-[1:1000]:',
    'h.yml:3:5: error: "n[1:1000]-[1:1000]-[1:1000]" stands for 1,000,000,000',
  ],
  ['a backward range', 'h.ini', 'n[5:1]', 'h.ini:1:1: error: the range [5:1] ends before it starts'],
  ['a range with a dash', 'h.ini', 'n[1-5]', 'the range [1-5] is not valid'],
  ['uneven padding', 'h.ini', 'n[01:100]', 'both ends need as many digits'],
  ['a port out of range', 'h.ini', 'n:70000', 'h.ini:1:1: error: what follows "n:" is not a port'],
  [
    'vars for a mistyped group',
    'h.ini',
    '[web]\na\n[wbe:vars]\nx=1',
    /h.ini:3:1: error: there is no group "wbe".*Did you mean "web"/s,
  ],
  ['an unknown child', 'h.ini', '[a:children]\nb', 'h.ini:2:1: error: there is no group "b"'],
  ['a mistyped section kind', 'h.ini', '[a:var]\nx=1', 'Did you mean "vars"?'],
  ['spaces around =', 'h.ini', 'a x = 1', "h.ini:1:3: error: expected name=value after the host's name"],
  ['an open quote', 'h.ini', 'a x="1', 'h.ini:1:5: error: this quote is never closed'],
  ['a variable among hosts', 'h.ini', '[a]\nansible_user=root', '"ansible_user=..." is not a host name'],
  ['a duplicate INI key', 'h.ini', '[all:vars]\nx=1\nx=2', /h.ini:3:1: error: duplicate key "x".*h.ini:2:1: note/s],
  ['a duplicate host', 'h.yml', 'all:\n  hosts:\n    a:\n    a:', 'h.yml:4:5: error: duplicate key "a"'],
  ['hosts as a list', 'h.yml', 'all:\n  hosts:\n    - a', 'h.yml:3:5: error: "hosts" must be a mapping'],
  ['hosts without colons', 'h.yml', 'all:\n  hosts:\n    a\n    b', '"hosts" must be a mapping'],
  ['a mistyped group key', 'h.yml', 'all:\n  host:\n    a:', /h.yml:2:3: .*Did you mean "hosts"/s],
  [
    'a variable without its space',
    'h.yml',
    'all:\n  hosts:\n    a:\n      ansible_host:192.0.2.1',
    'with a space after the colon',
  ],
  ['a playbook', 'h.yml', '- hosts: all', 'an inventory must be a mapping of groups'],
  [
    'an inventory plugin',
    'h.yml',
    'plugin: amazon.aws.aws_ec2',
    'does not run inventory plugins such as amazon.aws.aws_ec2',
  ],
  ['another kind of manifest', 'h.yml', 'apiVersion: v1\nkind: Pod', 'this Pod of v1 is not an inventory'],
  ['a program without its permission', 'h.sh', '#!/bin/sh\necho {}', 'chmod +x'],
  ['a pasted code fence', 'h', '```ini\n[a]\nb\n```', 'h:1:1: error: this is a Markdown code fence'],
  ['a binary file', 'h', 'ab\0\0\0c\0', 'not a text file'],
])('%s is an error at its place', (_, file, text, message) => {
  const { problems, printed } = load({ [file]: text });
  expect(problems.failed).toBe(true);
  expect(printed()).toMatch(message);
});

test('problems in several files are reported together', () => {
  const { problems } = load({
    hosts: 'a x\nb[3:1]\nc',
    'group_vars/all.yml': 'bad-name: 1',
    'host_vars/c.yml': 'x: {{ y }}',
  });
  expect(problems.all.map(({ at }) => `${at?.file.split('/').at(-1)}:${at?.line}`)).toEqual([
    'hosts:1',
    'hosts:2',
    'all.yml:1',
    'c.yml:1',
  ]);
});

test('what Ansible drops in silence gets a warning', () => {
  const { problems, printed } = load({
    hosts: 'a x=b#c',
    'group_vars/all/x.yml': 'y: 1',
    'group_vars/all.yml': 'z: 1',
  });
  expect(problems.failed).toBe(false);
  expect(printed()).toContain('hosts:1:6: warning: "#" starts a comment here');
  expect(printed()).toContain('group_vars/all.yml is not read');
});

test('an empty inventory gets a warning', () => {
  expect(load({ hosts: '' }).printed()).toBe('warning: there are no hosts in hosts');
});

test('a quoted line does not show the password on it', () => {
  expect(load({ hosts: 'a ansible_password=hunter22 oops' }).printed()).toContain('a ansible_password=******** oops');
});

test.each([
  ['exit 3', 'exited with status 3'],
  ['echo hello', 'did not print JSON'],
  [`echo '{"a": {"hosts": "b"}}'`, 'as a list of names'],
])('an inventory program that does `%s` is bad input', async (script, message) => {
  const cwd = workspace({ list: `#!/bin/sh\n${script}` });
  chmodSync(join(cwd, 'list'), 0o755);
  expect(await tsplay(['inventory', '-i', 'list'], { cwd })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
