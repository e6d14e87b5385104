import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { encrypt } from '../../src/vars/vault.js';
import { load } from './load.js';

const sample = (name: string): string => readFileSync(new URL(`cases/${name}`, import.meta.url), 'utf8');
const named = ({ message }) => message.replace(/^tsplay does not act on these settings of \w+: /, '');
const valuesOf = (get, host, names) => names.map((name) => get(host, name));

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
    expect(problems.all).toHaveLength(1);
    expect(printed()).toContain(
      'sealos: the Config of apps.sealos.io/v1beta1 on line 1, the image labring/calico:v3.24.1',
    );
  });

  const small = (spec = '', documents = '') =>
    load({
      Clusterfile: `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
spec:
  hosts: [{ ips: ["192.0.2.11:22"], roles: [master] }, { ips: [192.0.2.21], roles: [node] }]
  image: [labring/kubernetes:v1.27.5]
  ${spec}
status: {}
${documents}`,
    });

  test('names the keys and variables that it has nothing for, without their values', () => {
    const { problems, printed, get } = small(
      'ssh: { pkPasswd: phrase1, pkData: phrase2 }\n  env: [defaultVIP=192.0.2.9, mine=1]',
    );
    expect(problems.all.map(named)).toEqual(['spec.ssh.pkPasswd, spec.ssh.pkData, defaultVIP']);
    expect(printed()).not.toContain('phrase');
    expect(get('192.0.2.21', 'ansible_password')).toBeUndefined();
  });

  test("has sealos's names and its registry without a status", () => {
    const { get } = small('env: [registryPassword=word, sandboxImage=pause:3.9]');
    expect(['registries', 'containerd_sandbox_image', 'hosts_entries'].map((name) => get('192.0.2.21', name))).toEqual([
      [{ host: 'sealos.hub:5000', plain_http: true, username: 'admin', password: 'word' }],
      'sealos.hub:5000/pause:3.9',
      { 'apiserver.cluster.local': '192.0.2.11', 'sealos.hub': '192.0.2.11' },
    ]);
    expect(small().get('192.0.2.21', 'registries')).toEqual([]);
    expect(load({ Clusterfile }).get('192.0.2.11', 'hosts_entries')).toEqual({
      'apiserver.cluster.local': '192.0.2.10',
    });
  });

  test("takes kubeadm's documents, in Go's spelling too", () => {
    const { get, problems } = small(
      '',
      `---
kind: ClusterConfiguration
Networking: { PodSubnet: 10.20.0.0/16, DNSDomain: "" }
KubernetesVersion: v1.27.5
APIServer:
  CertSANs: [api.example.test]
  ExtraArgs: { audit-policy-file: /etc/kubernetes/audit-policy.yml, audit-log-maxage: "7", v: "0", feature-gates: "TTLAfterFinished=true,A=false" }
etcd: { external: { endpoints: [https://192.0.2.5:2379] } }
---
kind: InitConfiguration
nodeRegistration: { kubeletExtraArgs: { node-ip: 192.0.2.11, v: "1" } }
skipPhases: [addon/kube-proxy]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration: { kubeletExtraArgs: [{ name: v, value: "2" }], taints: [{ key: a, effect: NoSchedule }] }
---
kind: KubeletConfiguration
failSwapOn: false
enforceNodeAllocatable: [pods, pods]
imageServiceEndpoint: unix:///var/run/image-cri-shim.sock
---
kind: KubeProxyConfiguration
mode: ipvs
`,
    );
    expect(problems.all.map(named)).toEqual([
      "ClusterConfiguration.apiServer.extraArgs.audit-* (the policy comes with sealos's image), ClusterConfiguration.etcd.external, " +
        'InitConfiguration.skipPhases, KubeletConfiguration.imageServiceEndpoint, the KubeProxyConfiguration on line 30',
    ]);
    expect(
      valuesOf(get, '192.0.2.21', ['pod_subnet', 'kubeadm_cluster_configuration', 'kubeadm_kubelet_configuration']),
    ).toEqual([
      '10.20.0.0/16',
      { apiServer: { certSANs: ['api.example.test'], extraArgs: { v: '0', 'feature-gates': 'A=false' } } },
      { failSwapOn: false, enforceNodeAllocatable: ['pods'] },
    ]);
    expect(valuesOf(get, '192.0.2.11', ['kubelet_extra_args', 'node_taints'])).toEqual([{ v: '1' }, []]);
    expect(valuesOf(get, '192.0.2.21', ['kubelet_extra_args', 'node_taints'])).toEqual([{ v: '2' }, ['a:NoSchedule']]);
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
    expect(problems.all).toMatchObject([{ severity: 'warning', message: expect.stringContaining('spec.addons') }]);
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

  const withKubernetes = (more: string, version = 'v1.31.2') =>
    load({
      config: config
        .replace(/kubernetes: \{.*/, `kubernetes: { version: ${version}, ${more} }`)
        .replace(/ {2}addons:.*/s, ''),
    });

  test('gives the kubelet and the control plane their settings, false and 0 too', () => {
    const { get, problems } = withKubernetes(
      'maxPods: 200, kubeletConfiguration: { failSwapOn: false }, kubeletArgs: [--v=0], apiServerArgs: [profiling=false], ' +
        'apiserverCertExtraSans: [a.example.test], masqueradeAll: false, proxyMode: iptables, kata: { enabled: false }',
    );
    expect(problems.all).toEqual([]);
    expect(
      valuesOf(get, 'node2', ['kubeadm_kubelet_configuration', 'kubelet_extra_args', 'kubeadm_cluster_configuration']),
    ).toEqual([
      { maxPods: 200, failSwapOn: false },
      { v: '0' },
      { apiServer: { certSANs: ['a.example.test'], extraArgs: { profiling: 'false' } } },
    ]);
  });

  test.each([
    [
      'proxyMode: ipvs, kubeProxyConfiguration: { enableProfiling: false }',
      undefined,
      'spec.kubernetes.proxyMode, spec.kubernetes.kubeProxyConfiguration',
    ],
    ['maxPods: many, kubeletArg: [a]', undefined, 'spec.kubernetes.maxPods, spec.kubernetes.kubeletArg'],
    [
      'kubeletConfiguration: { failSwapOn: false }, maxPods: 110',
      'v1.31.2-k3s',
      'spec.kubernetes.kubeletConfiguration',
    ],
  ])('names %j in one warning', (more, version, expected) => {
    expect(withKubernetes(more, version).problems.all.map(named)).toEqual([expected]);
  });

  test('has the names that KubeKey writes in the hosts file', () => {
    const text = config
      .replace('domain: api.example.test, ', '')
      .replace('privateRegistry: 192.0.2.50:5000', 'privateRegistry: hub.example.test:5000')
      .replace('    etcd:', '    registry: [node2]\n    etcd:');
    expect(
      load({ text: `${text}  dns: { nodeEtcHosts: "192.0.2.9 a.example.test a\\n" }\n` }).get('node3', 'hosts_entries'),
    ).toEqual({
      'lb.kubesphere.local': '198.51.100.21',
      'hub.example.test': '198.51.100.22',
      'a.example.test a': '192.0.2.9',
    });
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

describe("KubeKey 4's Inventory and Config", () => {
  const both = sample('kubekey-4.yaml');
  const [inventory, config] = both.split('---\n');

  test.each([[{ both }], [{ config, inventory }]])('merge at every depth, from one file or two (%#)', (files) => {
    const { get, problems } = load(files, { sources: Object.keys(files) });
    expect(problems.all.map(named)).toEqual(['cni.type']);
    const expected = {
      group_names: ['k8s_cluster', 'kube_node', 'kube_worker'],
      ansible_host: '192.0.2.21',
      ansible_port: 2222,
      ansible_user: 'ops',
      node_ip: '198.51.100.21',
      node_ip6: '2001:db8::21',
      node_labels: { disk: 'ssd' },
      rack: 7,
      kubernetes_version: 'v1.33.3',
      cluster_name: 'example',
      pod_subnet: '10.20.0.0/16',
      control_plane_endpoint: 'api.example.test:6443',
      hosts_entries: { 'api.example.test': '198.51.100.11' },
      kubeadm_kubelet_configuration: { maxPods: 250 },
      kubernetes_image_repository: 'registry.example.test/k8s/kubernetes',
      registries: [
        { host: 'docker.io', mirrors: ['https://mirror.example.test'] },
        { host: 'registry.example.test', username: 'pull', password: 'example' },
      ],
    };
    expect(Object.fromEntries(Object.keys(expected).map((name) => [name, get('w1', name)]))).toEqual(expected);
    expect(valuesOf(get, 'cp1', ['ansible_user', 'ansible_password', 'node_labels'])).toEqual([
      'root',
      '012345',
      undefined,
    ]);
  });

  test('yield to group_vars', () => {
    expect(load({ both, 'group_vars/all.yaml': 'pod_subnet: 10.30.0.0/16' }).get('w1', 'pod_subnet')).toBe(
      '10.30.0.0/16',
    );
  });

  test.each([
    ['hosts: [w1]', 'hosts: [w2]', 'error: the group "kube_worker" names "w2", which is not in spec.hosts'],
    ['hosts: [w1]', 'host: [w1]', 'Did you mean "hosts"?'],
    ['"012345"', '"{{ .word }}"', "error: connector.password is a template of KubeKey's"],
    [
      'v1.33.3',
      '"{{ .version }}"',
      'warning: tsplay does not act on these settings of KubeKey: kubernetes.kube_version (it is a template)',
    ],
  ])('with %j written as %j say so', (from, to, message) => {
    expect(load({ both: both.replace(from, to) }).printed()).toContain(message);
  });
});

describe('a Kubespray inventory folder', () => {
  test("has the hosts of the older groups in today's, with the variables of both", () => {
    const { inventory, get } = load({
      hosts: '[kube-master]\nb\na\n[kube-node]\nc\n[k8s-cluster:children]\nkube-master\nkube-node\n',
      'group_vars/k8s-cluster.yml': 'x: cluster\ny: cluster',
      'group_vars/k8s_cluster.yml': 'z: new',
      'group_vars/kube-node.yml': 'x: node',
    });
    expect(['kube_control_plane', 'kube_node'].map((group) => inventory.match(group))).toEqual([['b', 'a'], ['c']]);
    expect(valuesOf(get, 'c', ['x', 'y', 'z'])).toEqual(['node', 'cluster', 'new']);
  });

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
