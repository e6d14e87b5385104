import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Problems } from '../../src/document/diagnostic.js';
import { readAnsibleConfig } from '../../src/inventory/ansible-cfg.js';
import { workspace } from '../support/cli.js';

function read(text: string, mode = 0o700) {
  const folder = workspace({ 'ansible.cfg': text });
  chmodSync(folder, mode);
  const problems = new Problems();
  return {
    folder,
    config: readAnsibleConfig(folder, problems),
    said: problems.all.map((found) => `${found.severity}: ${found.message}`),
  };
}

test('settings are typed, and paths are relative to the file', () => {
  const { folder, config, said } = read(`\uFEFF[defaults]\r
inventory = a.ini,\r
  b/ ; two of them\r
roles_path: roles:/usr/share/roles\r
forks=20 # at once\r
Host_Key_Checking = False\r
ansible_managed = Managed # by us\r
[ssh_connection]\r
ssh_args = -o ControlMaster=auto\r
pipelining = True\r
[privilege_escalation]\r
become = yes\r
become_method = sudo\r
`);
  expect(said).toEqual([]);
  expect(config).toMatchObject({
    inventory: [`${folder}/a.ini`, `${folder}/b`],
    rolesPath: [`${folder}/roles`, '/usr/share/roles'],
    forks: 20,
    hostKeyChecking: false,
    ansibleManaged: 'Managed # by us',
    sshArgs: '-o ControlMaster=auto',
    become: true,
  });
});

test('settings without effect share one warning', () => {
  expect(read('[defaults]\nfact_caching = jsonfile\nlog_path = x\nnocows = 1').said).toEqual([
    'warning: tsplay does not act on fact_caching, log_path',
  ]);
});

test.each([
  ['[defaults]\nforks = many', 'forks must be a whole number'],
  ['[defaults]\nhash_behaviour = merge', 'never merges'],
  ['[defaults]\nforks = 1\nforks = 2', 'duplicate key'],
  ['forks = 1', 'in no section'],
])('%j is an error', (text, message) => {
  expect(read(text).said[0]).toMatch(new RegExp(`^error: .*${message}`));
});

test('one in a folder that anyone can write to is not trusted', () => {
  const { config, said } = read('[defaults]\nforks = 7', 0o777);
  expect(config?.forks).not.toBe(7);
  expect(said[0]).toContain('anyone can write');
});
