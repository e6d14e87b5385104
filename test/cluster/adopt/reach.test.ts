import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { loginOf } from '../../../src/cluster/adopt/login.js';
import { askNode } from '../../../src/cluster/adopt/node.js';
import { knownNodes, sourceHost } from '../../../src/cluster/adopt/reach.js';
import { DISTRIBUTIONS } from '../../../src/cluster/distributions.js';
import { contentsIn } from '../../../src/cluster/observe/answers.js';
import { workspace } from '../../support/cli.js';

test.each([
  ['cp', 'cp', {}],
  ['admin@cp:2222', 'cp', { ansible_user: 'admin', ansible_port: 2222 }],
  ['me@corp@192.0.2.1', 'me@corp@192.0.2.1', { ansible_user: 'me@corp', ansible_host: '192.0.2.1' }],
  ['[2001:db8::1]:22', '[2001:db8::1]:22', { ansible_port: 22, ansible_host: '2001:db8::1' }],
  ['2001:db8::1', '2001:db8::1', { ansible_host: '2001:db8::1' }],
])('the host %s', (written, name, vars) => {
  expect(sourceHost(written, ['cp'])).toEqual({ name, vars });
});

test('what an inventory says outright beats a likeness of names, and no host is two nodes', () => {
  const nodes = ['a', 'b', 'c.example.test', 'd'].map((name, index) => ({ name, addresses: [`192.0.2.${index}`] }));
  const host = (host: string, more = {}) => ({ host, nodeName: '', nodeIp: '', address: host, ...more });
  const hosts = [host('a', { nodeName: 'B' }), host('x', { nodeIp: '192.0.2.0' }), host('C'), host('192.0.2.9')];
  expect(Object.fromEntries(knownNodes(nodes, hosts))).toEqual({ a: 'x', b: 'a', 'c.example.test': 'C' });
});

test('a password that was typed is asked for again, and not written down', () => {
  const route = {
    target: { kind: 'ssh', address: 'cp', password: 'typed' },
    become: { user: 'root', password: 'declared' },
  };
  expect(loginOf(route, new Map([['ansible_sudo_pass', 'declared']]))).toEqual({
    login: { ansible_host: 'cp', ansible_become_password: 'declared' },
    asks: ['-k'],
  });
});

/** Runs only the question for the settings' files, which reads nothing but the paths that it is given. */
async function filesRead(distribution, variables: Record<string, string>) {
  let script = '';
  const probe = async ({ text }) => {
    script = text;
    throw new Error('not sent');
  };
  await askNode({ probe }, distribution, async () => ({})).catch(() => undefined);
  const question = script.split(/^printf '\\000.*$/m).at(-3);
  const out = execFileSync('sh', ['-c', question], { env: { PATH: process.env.PATH, ...variables }, encoding: 'utf8' });
  return [...contentsIn({ rc: 0, out, err: '' }, 'the files').keys()];
}

test('the keys that hosts.toml and the config name are read, and no other file', async () => {
  const key = '-----BEGIN EC PRIVATE KEY-----\n';
  const root = workspace({
    'a b/hosts.toml': `# client = "old.key"\nclient = [\n  ['me.cert', 'my key.pem'],\n]\nca = "*"\n`,
    ...{ 'a b/my key.pem': key, 'a b/old.key': key, 'a b/me.cert': 'no key', 'inline.key': key, 'server.key': key },
  });
  const dump = `  key_file = "${root}/inline.key"\n  tls_key_file = "${root}/server.key"`;
  expect(await filesRead(DISTRIBUTIONS.kubeadm, { hosts: `${root}/a b/hosts.toml`, dump })).toEqual([
    `${root}/inline.key`,
    `${root}/a b/my key.pem`,
  ]);
});

test('so are the files that the registries.yaml of k3s names, however it is spelt', async () => {
  const files = workspace({ a: '', 'b b': '', c: '', d: '' });
  const text = `configs:\r\n  x:\r\n    tls:\r\n      ca_file: ${files}/a # ours\r\n      # key_file: ${files}/d\r\n  y: { tls: { "cert_file": "${files}/b b", key_file: '${files}/c' } }\r\n`;
  const config_dir = workspace({ 'registries.yaml': text });
  expect(await filesRead({ ...DISTRIBUTIONS.k3s, config_dir }, {})).toEqual([
    `${config_dir}/registries.yaml`,
    `${files}/a`,
    `${files}/b b`,
    `${files}/c`,
  ]);
});
