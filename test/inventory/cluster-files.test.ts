import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { encrypt } from '../../src/vars/vault.js';
import { load } from './load.js';

const sample = (name: string): string => readFileSync(new URL(`cases/${name}`, import.meta.url), 'utf8');

describe('a sealos Clusterfile', () => {
  const Clusterfile = sample('Clusterfile');

  test('gives every host spec.env over the defaults of the image', () => {
    const { inventory, get, printed } = load({ 'any-name.txt': Clusterfile });
    expect(printed()).toBe('');
    expect(inventory.match('kube_control_plane')).toEqual(['192.0.2.10']);
    expect(inventory.match('kube_node')).toEqual(['192.0.2.11', '192.0.2.12']);
    for (const host of inventory.match('k8s_cluster')) {
      expect(get(host, 'sandboxImage')).toBe('mirror/infra/pause:3.9');
      expect(get(host, 'containerd_sandbox_image')).toBe('registry.example.test:5000/mirror/infra/pause:3.9');
      expect(get(host, 'sealos_labels')).toEqual({ check: 'check.sh /data/registry' });
      expect(get(host, 'kubernetes_version')).toBe('v1.29.9');
      expect(get(host, 'registries')).toEqual([
        { host: 'registry.example.test:5000', plain_http: true, username: 'admin', password: 'Tr1cky!pa=ss$word' },
      ]);
    }
  });

  test("lets a host's env and ssh win, field by field", () => {
    const { get } = load({ Clusterfile });
    const names = ['containerd_root', 'ansible_user', 'ansible_port', 'ansible_ssh_private_key_file'];
    expect(names.map((name) => get('192.0.2.11', name))).toEqual([
      '/var/lib/containerd',
      'root',
      22,
      '~/.ssh/id_ed25519',
    ]);
    expect(names.map((name) => get('192.0.2.12', name))).toEqual([
      '/mnt/fast/containerd',
      'ops',
      2222,
      '~/.ssh/id_ed25519',
    ]);
  });

  test("carries -e through to the roles' variables and the labels", () => {
    const { get } = load(
      { Clusterfile },
      { extraVars: ['criData=/e registryData=/r sandboxImage=other.example.test/pause:3.10'] },
    );
    expect(get('192.0.2.12', 'containerd_root')).toBe('/e');
    expect(get('192.0.2.12', 'containerd_sandbox_image')).toBe('other.example.test/pause:3.10');
    expect(get('192.0.2.12', 'sealos_labels')).toEqual({ check: 'check.sh /r' });
  });

  test('never renders its values', () => {
    const { get } = load({ Clusterfile: Clusterfile.replaceAll('Tr1cky!', '{{ x }}') });
    expect(get('192.0.2.10', 'registryPassword')).toBe('{{ x }}pa=ss$word');
  });

  test('takes a !vault password', () => {
    const vault = JSON.stringify(encrypt(Buffer.from('opened'), { password: Buffer.from('pw') }));
    const { get } = load(
      { Clusterfile: Clusterfile.replace('user: root', `passwd: !vault ${vault}`) },
      { password: 'pw' },
    );
    expect(get('192.0.2.10', 'ansible_password')).toBe('opened');
  });

  test('tells machines behind one address apart by port', () => {
    const { inventory, get } = load({
      Clusterfile: Clusterfile.replace('"192.0.2.11:22"', '"192.0.2.1:2201", "192.0.2.1:2202"'),
    });
    expect(inventory.match('kube_node')).toEqual(['192.0.2.1:2201', '192.0.2.1:2202', '192.0.2.12']);
    expect(['ansible_host', 'ansible_port', 'node_ip'].map((name) => get('192.0.2.1:2202', name))).toEqual([
      '192.0.2.1',
      2202,
      undefined,
    ]);
  });

  test('warns of other documents and images', () => {
    const more = Clusterfile.replace('  ssh:\n', '  - labring/calico:v3.24.1\n  ssh:\n');
    const { printed, problems } = load({
      Clusterfile: `apiVersion: apps.sealos.io/v1beta1\nkind: Config\n---\n${more}`,
    });
    expect(problems.failed).toBe(false);
    expect(printed()).toContain('does not act on this Config of apps.sealos.io/v1beta1');
    expect(printed()).toContain('does not install the sealos image labring/calico:v3.24.1');
  });

  test('that lost its spaces is refused until every slip is mended', () => {
    const mends = [
      ['-ips', '- ips'],
      ['-registry', '- registry'],
      ['passwd:e', 'passwd: e'],
      ['Kind', 'kind'],
    ] as const;
    const pasted = sample('Clusterfile.pasted');
    expect(load({ pasted }).printed()).toMatch(
      /pasted:8:3: error: a space is missing after "-".*:12:5: .*:14:13: error: a space is missing after ":"/s,
    );
    for (let chosen = 0; chosen < 16; chosen++) {
      const text = mends.reduce((so, [from, to], index) => (chosen & (1 << index) ? so.replace(from, to) : so), pasted);
      expect(load({ text }).problems.failed, text).toBe(chosen < 15);
    }
  });

  test.each([
    ['roles: [node]\n    env', 'roles: [nodes]\n    env', 'Did you mean "node"?'],
    ['user: ops', 'user:ops', 'a space is missing after ":"'],
    ['  env:\n  - sandbox', '  Env:\n  - sandbox', 'Did you mean "env"?'],
    ['registryData=/data', 'registryData /data', 'must be KEY=VALUE'],
    ['port: 2222', 'port: ssh', 'spec.hosts[2].ssh.port must be a port'],
  ])('with %j written as %j is refused', (from, to, message) => {
    const { problems, printed } = load({ Clusterfile: Clusterfile.replace(from, to) });
    expect(problems.failed).toBe(true);
    expect(printed()).toContain(message);
  });
});

describe('a KubeKey configuration', () => {
  const config = sample('kubekey.yaml');

  test('maps onto the groups and variables of the bundled roles', () => {
    const { inventory, get, problems } = load({ config });
    expect(problems.all).toMatchObject([{ severity: 'warning', message: expect.stringContaining('"addons"') }]);
    expect(Object.fromEntries(inventory.groups())).toMatchObject({
      kube_control_plane: ['node1'],
      etcd: ['node1'],
      kube_node: ['node2', 'node3'],
    });
    const expected = {
      kubernetes_distribution: 'k3s',
      kubernetes_version: 'v1.29.9',
      ansible_host: '192.0.2.23',
      ansible_port: 2222,
      ansible_password: '123456',
      node_ip: '198.51.100.23',
      skip_configure_os: false,
      control_plane_endpoint: 'api.example.test:6443',
      hosts_entries: { 'api.example.test': '198.51.100.21' },
      registries: [{ host: '192.0.2.50:5000', plain_http: true, username: 'pull', password: 'a"b\\c' }],
    };
    expect(Object.fromEntries(Object.keys(expected).map((name) => [name, get('node3', name)]))).toEqual(expected);
  });

  test('keeps every digit of a password', () => {
    expect(load({ config: config.replace('123456', '012345') }).get('node3', 'ansible_password')).toBe('012345');
  });

  test('finds the files in certsPath, and maps mirrors', () => {
    const { folder } = load({ hosts: '', 'certs/ca.crt': '' });
    const text = config
      .replace('plainHTTP: true', `certsPath: ${folder}/certs`)
      .replace(/insecureRegistries.*/, 'registryMirrors: [https://m.example.test]');
    expect(load({ text }).get('node1', 'registries')).toEqual([
      { host: 'docker.io', mirrors: ['https://m.example.test'] },
      { host: '192.0.2.50:5000', username: 'pull', password: 'a"b\\c', ca_file: `${folder}/certs/ca.crt` },
    ]);
  });

  test.each([
    ['node[2:3]', 'node[2:4]', 'config:17:7: error: the role group "worker" names "node4", which is not in spec.hosts'],
    ['node[2:3]', 'node[2:1000000000]', 'stands for 999,999,999 hosts'],
    ['worker:', 'workers:', 'Did you mean "worker"?'],
    ['name: node2', 'name: node1', 'two hosts named "node1"'],
    ['containerManager: containerd', 'type: k8e', 'kubernetes.type is k8e, but the version ends in -k3s'],
    ['skipConfigureOS', 'skipConfigureOs', 'Did you mean "skipConfigureOS"?'],
  ])('with %j written as %j is refused', (from, to, message) => {
    const { problems, printed } = load({ config: config.replace(`${from}`, to).replace(/^#.*/gm, '#') });
    expect(problems.failed).toBe(true);
    expect(printed()).toContain(message);
  });
});

describe('a Kubespray inventory folder', () => {
  const files = {
    'inv/inventory.ini':
      '[kube_control_plane]\nnode1\n[etcd:children]\nkube_control_plane\n[kube_node]\nnode2 ip=192.0.2.2',
    'inv/group_vars/k8s_cluster/k8s-cluster.yml': `cluster_name: c.local\ndns_domain: "{{ cluster_name }}"\nskydns: "{{ net | ipaddr('net') }}"`,
    'inv/credentials/key.creds': '0123abcd',
  };

  test('gets its k8s_cluster settings without declaring that group, and without an ansible.cfg', () => {
    const { inventory, get, printed } = load(files, { sources: ['inv'], dialect: 'handlebars' });
    expect(printed()).toBe('');
    expect(inventory.hosts()).toEqual(['node1', 'node2']);
    expect(get('node2', 'dns_domain')).toBe('c.local');
    expect(() => get('node2', 'skydns')).toThrow('--templating jinja');
  });
});
