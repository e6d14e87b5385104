import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import type { Dict } from '../../src/document/value.js';
import { lines, selfSigned, view, withRegistries } from './render.js';

const node = (name: string, more: Dict = {}): Dict => ({
  name,
  addresses: [`192.0.2.${name.length}${name.at(-1)}`],
  ready: true,
  version: 'v1.34.3',
  control_plane: name.startsWith('control'),
  ...more,
});

const RUN: Dict = {
  cluster_control_plane_hosts: ['control1'],
  ansible_play_hosts: ['control1', 'node1'],
  cluster_must_exist: false,
  cluster_configuration: {},
  cluster_control_plane_endpoint: '',
  prepare_upgrade: false,
};
const FOUNDER: Dict = {
  ...RUN,
  cluster_control_plane_hosts: ['node1'],
  cluster_exists: false,
  cluster_version: '',
  kubernetes_version: '1.34.3',
};

describe('the configuration of kubeadm init', () => {
  function documents(given: Dict) {
    const vars = { ...FOUNDER, ...given };
    const kubeadm_node_section = view('cluster_settings', vars).render('node.yaml.hbs');
    const text = view('kubeadm_init', { ...vars, kubeadm_node_section }).render('init.yaml.hbs');
    return parseAllDocuments(text).map((document) => document.toJS());
  }

  test("lays the declared settings over the defaults, and takes Kubespray's names", () => {
    const [, cluster] = documents({
      kube_service_addresses: '10.233.0.0/18',
      kubeadm_cluster_configuration: { networking: { dnsDomain: 'example.test' } },
    });
    expect(cluster).toEqual({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'ClusterConfiguration',
      kubernetesVersion: 'v1.34.3',
      imageRepository: 'registry.k8s.io',
      networking: { podSubnet: '10.244.0.0/16', serviceSubnet: '10.233.0.0/18', dnsDomain: 'example.test' },
    });
  });

  test('taints a control-plane host, besides its declared taints', () => {
    expect(documents({ node_taints: ['a=b:NoExecute'] })[0].nodeRegistration.taints).toEqual([
      { key: 'a', value: 'b', effect: 'NoExecute' },
      { key: 'node-role.kubernetes.io/control-plane', value: '', effect: 'NoSchedule' },
    ]);
  });

  test('names an external etcd only when there is one', () => {
    const client = { etcd_client_ca_file: '/ca', etcd_client_cert_file: '/cert', etcd_client_key_file: '/key' };
    const etcd = (etcd_external: boolean) => documents({ etcd_external, etcd_endpoints: ['url'], ...client })[1].etcd;
    expect(etcd(false)).toBeUndefined();
    expect(etcd(true)).toEqual({
      external: { endpoints: ['url'], caFile: '/ca', certFile: '/cert', keyFile: '/key' },
    });
  });
});

describe('preflight', () => {
  const problems = (given: Dict): string[] => lines(view('preflight', given).render('lifecycle.txt.hbs'));

  test('passes a plain new cluster', () => {
    expect(problems({ ...FOUNDER, control_plane_endpoint: '[2001:db8::1]:6443', pod_subnet: '10.0.0.0/8' })).toEqual(
      [],
    );
  });

  test.each<[Dict, string]>([
    [{ cluster_control_plane_hosts: ['node1', 'node2'] }, 'need control_plane_endpoint'],
    [{ ansible_play_hosts: ['worker'] }, 'widen --limit'],
    [{ pod_subnet: '2001:db8::/56' }, 'IPv4 only'],
    [{ service_subnet: '10.96.0.0' }, 'must be a subnet'],
    [{ control_plane_endpoint: 'https://api.example.test' }, 'host:port'],
    [{ kube_network_plugin: 'calico' }, 'does not install'],
    [{ pod_network_manifest: 'absent.yaml' }, 'no file absent.yaml'],
    [{ kubernetes_distribution: 'k3s', etcd_external: true }, 'runs its own etcd'],
  ])('refuses to create with %j', (given, message) => {
    expect(problems({ ...FOUNDER, ...given })).toEqual([expect.stringContaining(message)]);
  });

  test('refuses a second pod network', () => {
    const given = { ...RUN, cluster_pod_network: '10.244.0.0/16', pod_network_manifest: 'preflight/meta/main.yaml' };
    expect(problems(given)).toEqual([expect.stringContaining('runs the built-in pod network')]);
  });

  const upgrade = (kubernetes_version: string, given: Dict = {}): string[] =>
    problems({
      ...RUN,
      prepare_upgrade: true,
      kubernetes_version,
      node_is_member: true,
      node_record: node('node1'),
      cluster_nodes: [node('control1'), node('node1')],
      preflight_names: [
        ['control1', 'control1'],
        ['node1', 'node1'],
      ],
      ...given,
    });

  test.each(['1.34.3', '1.34.10', 'v1.35.0'])('allows an upgrade to %s', (version) => {
    expect(upgrade(version)).toEqual([]);
  });

  test.each<[string, Dict, string]>([
    ['', {}, 'set kubernetes_version'],
    ['1.34.2', {}, 'downgrade'],
    ['1.36.0', {}, 'one minor version at a time'],
    ['1.35.0', { preflight_names: [['node1', 'node1']] }, 'the control plane goes first'],
    ['1.35.0', { cluster_nodes: [node('control1'), node('node2', { version: 'v1.31.9' })] }, 'node2 runs v1.31.9'],
  ])('refuses an upgrade to "%s" with %j', (version, given, message) => {
    expect(upgrade(version, given)).toContainEqual(expect.stringContaining(message));
  });
});

describe('remove-node', () => {
  const cluster_nodes = [node('control1'), node('control2'), node('control3'), node('node1'), node('node10')];

  function plan(remove_nodes: string, { down = [] as string[], more = {} as Dict } = {}) {
    const given = { ...RUN, cluster_nodes, remove_nodes, remove_host_nodes: [['Web-1', 'node1']], ...more };
    const remove_targets: Dict[] = parse(view('node_remove', given).render('targets.yaml.hbs')) ?? [];
    const remove_members = ['control1', 'control2', 'control3'].map((name) => ({
      name,
      healthy: !down.includes(name),
    }));
    const remove_reachable = cluster_nodes.map(({ name }) => String(name)).filter((name) => !down.includes(name));
    const checked = view('node_remove', { ...given, remove_targets, remove_members, remove_reachable });
    return { targets: remove_targets.map(({ name }) => name), problems: lines(checked.render('problems.txt.hbs')) };
  }

  test.each(['node1', 'NODE1', 'Web-1', ' node1, Web-1,'])('"%s" names one whole node', (names) => {
    expect(plan(names)).toEqual({ targets: ['node1'], problems: [] });
  });

  test('refuses an unknown name and the last control-plane host together', () => {
    expect(plan('node2,control1,control2,control3').problems).toEqual([
      expect.stringContaining('node2 is not in the cluster'),
      expect.stringContaining('last control-plane host'),
    ]);
  });

  test('refuses to remove a healthy member of etcd while another is down, but removes the one that is down', () => {
    const down = ['control3'];
    expect(plan('control2', { down }).problems).toEqual([expect.stringContaining("break etcd's quorum")]);
    expect(plan('control3', { down, more: { remove_skip_reset: true } }).problems).toEqual([]);
    expect(plan('control2,control3', { down, more: { remove_skip_reset: true } }).problems).toEqual([]);
  });

  test('refuses a Ready node that cannot be reached', () => {
    expect(plan('node1', { down: ['node1'] }).problems).toEqual([expect.stringContaining('Web-1 cannot be reached')]);
  });

  test('refuses the host behind the endpoint', () => {
    const more = { cluster_control_plane_endpoint: '192.0.2.82:6443' };
    expect(plan('control2', { more }).problems).toEqual([expect.stringContaining('which is control2 itself')]);
  });

  test("knows etcd's members by address, and counts one that never started as down", () => {
    const results = [
      { rc: 0, item: { ID: '18446744073709551615', name: 'other', peerURLs: ['https://192.0.2.81:2380'] } },
      { skipped: true, item: { ID: '2', peerURLs: ['https://192.0.2.9:2380'] } },
    ];
    expect(
      parse(view('node_remove', { cluster_nodes, remove_health: { results } }).render('members.yaml.hbs')),
    ).toEqual([
      { id: '18446744073709551615', name: 'control1', healthy: true },
      { id: '2', name: 'https://192.0.2.9:2380', healthy: false },
    ]);
  });
});

describe('k3s and k8e', () => {
  const K3S: Dict = { ...RUN, kubernetes_distribution: 'k3s' };

  test('the first server starts a cluster, and an agent joins the endpoint', () => {
    const declared = { control_plane_endpoint: 'api.example.test', pod_subnet: '10.9.0.0/16', pod_network: 'none' };
    expect(view('k3s', { ...K3S, ...FOUNDER, ...declared }).get('k3s_node_config')).toEqual({
      'node-name': 'node1',
      'node-ip': '192.0.2.11',
      'node-taint': ['node-role.kubernetes.io/control-plane:NoSchedule'],
      'cluster-init': true,
      'cluster-cidr': '10.9.0.0/16',
      'tls-san': ['api.example.test'],
      'flannel-backend': 'none',
      'disable-network-policy': true,
    });
    expect(view('k3s', { ...K3S, ...declared, kubernetes_distribution: 'k8e' }).get('k3s_node_config')).toEqual({
      'node-name': 'node1',
      'node-ip': '192.0.2.11',
      server: 'https://api.example.test:6443',
      'token-file': '/etc/k8e/tsplay-token',
    });
  });

  test('the registries become registries.yaml, with odd passwords intact', async () => {
    const { cert } = await selfSigned(1);
    const password = `a: "b" #{{ c }}\\`;
    const registries = [
      { host: 'private.example.test:5000', ca: cert, username: 'pull', password },
      { host: '192.0.2.5:80', plain_http: true },
      { host: '_default', mirrors: ['192.0.2.5:80'] },
    ];
    const given = withRegistries({ ...K3S, registries, kubelet_extra_args: { 'max-pods': 50 } });
    const files = parse(view('k3s', given).render('files.yaml.hbs'));
    const { mirrors, configs } = parse(files['registries.yaml']);
    const endpoint = ['http://192.0.2.5:80'];
    expect(mirrors).toEqual({ '192.0.2.5:80': { endpoint }, '*': { endpoint } });
    const { auth, tls } = configs['private.example.test:5000'];
    expect(auth).toEqual({ username: 'pull', password });
    expect(files[tls.ca_file.replace('/etc/rancher/k3s/', '')]).toBe(`${cert.trim()}\n`);
    expect(parse(files['config.yaml.d/50-tsplay.yaml'])).toEqual({ 'kubelet-arg+': ['max-pods=50'] });
  });

  test.each([
    ['k3s', 'arm64', '1.34.3', 'k3s-io/k3s/releases/download/v1.34.3%2Bk3s1/k3s-arm64'],
    ['k3s', 'amd64', 'v1.34.3+k3s2', 'k3s-io/k3s/releases/download/v1.34.3%2Bk3s2/k3s'],
    ['k8e', 'amd64', '1.34.3', 'xiaods/k8e/releases/download/v1.34.3%2Bk8e1/k8e'],
  ])(
    '%s for %s in version %s is found at its release',
    (kubernetes_distribution, node_arch, kubernetes_version, path) => {
      expect(view('k3s', { kubernetes_distribution, node_arch, kubernetes_version }).get('artifact_k3s')).toMatchObject(
        {
          url: `https://github.com/${path}`,
        },
      );
    },
  );
});
