import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { DISTRIBUTIONS } from '../../src/cluster/distributions.js';
import { siteArtifacts } from '../../src/cluster/plan/artifacts.js';
import type { Dict } from '../../src/document/value.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { workspace } from '../support/cli.js';
import {
  clusterOf,
  hostOf,
  onMachine,
  planFor,
  planFounder,
  planMember,
  planNewNode,
  RECORDED_AT,
  SETTINGS,
  withFiles,
} from './situation.js';

vi.setSystemTime(RECORDED_AT);

const blank = hostOf('blank');
const stacked = clusterOf('one-node');
const client = { caFile: '/etc/ssl/ca.pem', certFile: '/etc/ssl/client.crt', keyFile: '/etc/ssl/client.key' };
const external = {
  ...stacked,
  configuration: { ...stacked.configuration, etcd: { external: { endpoints: ['https://a:2379'], ...client } } },
};
const asControlPlane = { controlPlane: ['node1', 'node2'] };
const MARKER = '/var/lib/tsplay/joining';

describe('configure-OS', () => {
  test('is for new nodes, and says why it is skipped', () => {
    expect(planNewNode().steps.os).toMatchObject({
      due: true,
      swap_in_use: true,
      hosts: '10.77.0.12 node2\n10.0.2.100 registry.lab.test\n',
    });
    expect(planNewNode({ skip_configure_os: 'yes' }).steps.os).toMatchObject({
      due: false,
      skip_reason: 'skip_configure_os is set',
    });
    expect(planMember().steps.os).toMatchObject({
      due: false,
      skip_reason: 'node2 is already a member of the cluster',
    });
  });

  test('is the same under k3s, and when a cluster is created', () => {
    const vars = { kubernetes_distribution: 'k3s' };
    const server = planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars });
    const plans = [planFounder(), planFounder(vars), planFounder({ ...vars, skip_configure_os: true }), server];
    expect(plans.map(({ steps }) => steps.os.due)).toEqual([true, true, false, false]);
  });

  test("brings br_netfilter for the running kernel where RHEL's image lacks it", () => {
    const extra = (machine: object) =>
      planNewNode({}, onMachine(blank, { kernel: '6.12.0-55.el10.x86_64', ...machine })).steps.os.packages.filter(
        (name) => name.startsWith('kernel'),
      );
    expect(extra({ osFamily: 'RedHat', hasBridgeModule: false })).toEqual([
      'kernel-modules-extra-6.12.0-55.el10.x86_64',
    ]);
    expect([extra({ osFamily: 'RedHat' }), extra({ hasBridgeModule: false })]).toEqual([[], []]);
  });
});

describe('the binaries', () => {
  const urls = (vars: Dict, machine: object = {}) =>
    planNewNode(vars, onMachine(blank, machine)).steps.artifacts.map(({ url }) => url);

  test("are named for the host's architecture", () => {
    expect(urls({ containerd_version: 'v2.1.4' }, { arch: 'arm64' })).toEqual([
      'https://github.com/containerd/containerd/releases/download/v2.1.4/containerd-2.1.4-linux-arm64.tar.gz',
      'https://github.com/opencontainers/runc/releases/download/v1.3.6/runc.arm64',
      ...['kubeadm', 'kubelet', 'kubectl'].map((name) => `https://dl.k8s.io/release/v1.34.3/bin/linux/arm64/${name}`),
      'https://github.com/containernetworking/plugins/releases/download/v1.9.0/cni-plugins-linux-arm64-v1.9.0.tgz',
    ]);
  });

  test('include crictl up to 1.30, unless the host has it', () => {
    const crictl =
      'https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.30.0/crictl-v1.30.0-linux-amd64.tar.gz';
    expect(urls({ kubernetes_version: '1.30.14' })).toContain(crictl);
    expect(
      [
        ...urls({ kubernetes_version: '1.30.14' }, { hasCrictl: true }),
        ...urls({ kubernetes_version: '1.31.0' }),
      ].join(),
    ).not.toContain('crictl');
  });

  test.each(['1.29.4', '1.30.14', '1.34.3', '1.36.0'])(
    'of an offline site for %s serve any node of it',
    (kubernetes_version) => {
      const { settings } = planNewNode().steps;
      const site = siteArtifacts(settings, DISTRIBUTIONS.kubeadm, kubernetes_version, 'amd64').map(({ url }) => url);
      for (const glibc of ['2.28', '2.36'])
        expect(site).toEqual(expect.arrayContaining(urls({ kubernetes_version }, { glibc })));
    },
  );
});

describe('kubeadm', () => {
  const joining = (vars: Dict) =>
    parse(
      planNewNode(vars).render('kubernetes', 'kubeadm/join.yaml.hbs', {
        kubeadm_token: { stdout: 'abcdef.0123456789abcdef\n' },
      }),
    );
  const creating = (vars: Dict) =>
    parseAllDocuments(planFounder(vars).render('kubernetes', 'kubeadm/init.yaml.hbs')).map((each) => each.toJS());

  test('joins with the CA pinned, and registers the node with its address and taints', () => {
    expect(joining({ node_taints: ['a/b=c:NoSchedule', 'd:NoExecute'] })).toMatchObject({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      discovery: { bootstrapToken: { token: 'abcdef.0123456789abcdef', caCertHashes: [stacked.caHash] } },
      nodeRegistration: {
        name: 'node2',
        kubeletExtraArgs: [{ name: 'node-ip', value: '10.77.0.12' }],
        taints: [
          { key: 'a/b', value: 'c', effect: 'NoSchedule' },
          { key: 'd', value: '', effect: 'NoExecute' },
        ],
      },
    });
  });

  test('gets the older format before 1.31', () => {
    const config = joining({ kubernetes_version: '1.30.2', kubelet_extra_args: { 'max-pods': 50 } });
    expect(config).toMatchObject({ apiVersion: 'kubeadm.k8s.io/v1beta3', discovery: { timeout: '300s' } });
    expect(config.nodeRegistration.kubeletExtraArgs).toEqual({ 'node-ip': '10.77.0.12', 'max-pods': '50' });
    expect(config).not.toHaveProperty('timeouts');
  });

  test("creates with the declared settings over the defaults, by Kubespray's names too", () => {
    const [init, cluster] = creating({
      kube_service_addresses: '10.233.0.0/18',
      kubeadm_cluster_configuration: { networking: { dnsDomain: 'example.test' } },
    });
    expect(init.nodeRegistration.taints).toEqual([
      { key: 'node-role.kubernetes.io/control-plane', value: '', effect: 'NoSchedule' },
    ]);
    expect(cluster).toEqual({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'ClusterConfiguration',
      kubernetesVersion: 'v1.34.3',
      imageRepository: 'registry.k8s.io',
      controlPlaneEndpoint: '127.0.64.43:6443',
      apiServer: { extraArgs: [{ name: 'permit-port-sharing', value: 'true' }] },
      networking: { podSubnet: '10.244.0.0/16', serviceSubnet: '10.233.0.0/18', dnsDomain: 'example.test' },
    });
  });

  test("takes the patches of Kubespray's folder, each document in order", () => {
    const source_dir = workspace({
      'kube-scheduler+merge.yaml': 'a: 1\n---\nb: 2\n',
      'etcd0.json': '{"c": 3}',
      README: '',
    });
    expect(planNewNode({ kubeadm_patches: { enabled: true, source_dir } }).steps.kubeadm?.patches).toEqual([
      { file: 'etcd100+strategic.json', patch: { c: 3 } },
      { file: 'kube-scheduler101+merge.json', patch: { a: 1 } },
      { file: 'kube-scheduler102+merge.json', patch: { b: 2 } },
    ]);
  });

  const etcdFacts = {
    etcd_external: true,
    etcd_endpoints: ['https://b:2379'],
    etcd_client_ca_file: '/ca',
    etcd_client_cert_file: '/cert',
    etcd_client_key_file: '/key',
  };

  test('names an external etcd only when there is one, and says when its members have changed', () => {
    expect(creating({ ...etcdFacts, etcd_external: false })[1].etcd).toBeUndefined();
    expect(creating(etcdFacts)[1].etcd).toEqual({
      external: { endpoints: ['https://b:2379'], caFile: '/ca', certFile: '/cert', keyFile: '/key' },
    });
    const plan = (vars: Dict) => planNewNode(vars, blank, { ...asControlPlane, cluster: external }).steps.join;
    expect(plan(etcdFacts)).toMatchObject({
      etcd_client: true,
      etcd_warning: expect.stringContaining('created for https://a:2379'),
    });
    expect(plan({ ...etcdFacts, etcd_endpoints: ['https://a:2379'] }).etcd_warning).toBe('');
    expect(planNewNode(etcdFacts, blank, asControlPlane).steps.join.etcd_client).toBe(false);
  });

  test('gives a new control-plane host the keys that its kind of etcd needs', () => {
    const etcdKeys = (cluster: typeof stacked, vars: Dict = {}) =>
      planNewNode(vars, blank, { ...asControlPlane, cluster }).steps.kubeadm?.shared_files.slice(6);
    expect(etcdKeys(stacked)).toEqual([
      { path: '/etc/kubernetes/pki/etcd/ca.crt', mode: '0644' },
      { path: '/etc/kubernetes/pki/etcd/ca.key', mode: '0600' },
    ]);
    expect(etcdKeys(external)?.map(({ path }) => path)).toEqual(Object.values(client));
    expect(etcdKeys(external, { etcd_external: true })).toEqual([]);
  });

  describe('reset', () => {
    const MANIFEST = '/etc/kubernetes/manifests/etcd.yaml';
    const retried = (files: string[], more: object) => planNewNode({}, withFiles(blank, MARKER, ...files), more);
    const touchesEtcd = ({ steps }: ReturnType<typeof retried>) =>
      !steps.kubeadm?.reset_command.includes('--skip-phases=remove-etcd-member');

    test("runs its phase for etcd only on a member that the host's own join started", () => {
      expect(touchesEtcd(retried([MANIFEST], asControlPlane))).toBe(true);
      expect(
        [retried([], {}), retried([], asControlPlane), retried([], { ...asControlPlane, cluster: external })].map(
          touchesEtcd,
        ),
      ).toEqual([false, false, false]);
    });

    test("is refused where it would delete someone else's etcd manifest", () => {
      for (const more of [{}, { ...asControlPlane, cluster: external }])
        expect(retried([MANIFEST], more).refusals).toEqual([
          expect.stringContaining('an etcd that tsplay did not make'),
        ]);
    });

    test('is never bare in a role or in the manual', () => {
      const files = ['roles', 'docs'].flatMap((folder) =>
        readdirSync(join(packageRoot, folder), { recursive: true, withFileTypes: true }),
      );
      const resets = files
        .filter((each) => each.isFile())
        .flatMap((each) => readFileSync(join(each.parentPath, each.name), 'utf8').match(/kubeadm,? reset.*/g) ?? []);
      expect(resets.length).toBeGreaterThan(0);
      expect(resets.filter((line) => !line.includes('--skip-phases=remove-etcd-member'))).toEqual([]);
    });
  });
});

describe('an upgrade', () => {
  const vars = { prepare_upgrade: true, prepare_members_only: true, kubernetes_version: '1.35.0' };
  const [node1, node2] = [hostOf('control-plane-2.x'), hostOf('worker')];
  const cluster = clusterOf('two-nodes');
  const steps = (hosts: Record<string, typeof node1>, more: object = {}) =>
    planFor({ hosts, cluster, vars, ...more }).steps;

  test('is led by the first control-plane host that needs it', () => {
    const both = asControlPlane;
    expect(steps({ node1, node2 }, both)).toMatchObject({
      upgrade: { turn: 'first' },
    });
    expect(steps({ node2, node1 }, both)).toMatchObject({
      upgrade: { turn: 'control_plane' },
    });
    expect(steps({ node2, node1 }).upgrade).toMatchObject({ turn: 'workers', drain: true, due: true });
    const begun = {
      ...clusterOf('two-nodes', { nodes: (out) => out.replace('v1.34.3', 'v1.35.0') }),
      configuration: { kubernetesVersion: 'v1.35.0' },
    };
    expect(steps({ node2, node1 }, { ...both, cluster: begun })).toMatchObject({
      upgrade: { turn: 'first' },
    });
  });

  test("keeps someone else's cordon, and lifts its own after a run that was cut off", () => {
    const cordoned = {
      ...cluster,
      nodes: cluster.nodes.map((node) => ({ ...node, taints: ['node.kubernetes.io/unschedulable:NoSchedule'] })),
    };
    expect(steps({ node2 }, { cluster: cordoned }).upgrade.uncordon).toBe(false);
    const finished = { cluster: cordoned, vars: { ...vars, kubernetes_version: '1.34.3' } };
    expect(steps({ node2: { ...node2, upgrading: { uncordon: true } } }, finished)).toMatchObject({
      artifacts: [],
      upgrade: { due: true, needed: false, uncordon: true },
    });
    expect(steps({ node2 }, finished).upgrade.due).toBe(false);
  });

  test('leaves out a host that is not a member', () => {
    expect(planNewNode(vars).steps.left_out).toBe(true);
  });
});

describe('labels and taints', () => {
  test('that tsplay set go when they leave the inventory, and all others stay', () => {
    expect(planMember({ node_labels: { tier: 'web' }, node_taints: ['new=:NoExecute'] }).steps.node).toEqual({
      patch: {
        metadata: {
          labels: { tier: 'web', disk: null },
          annotations: { 'tsplay/labels': 'tier', 'tsplay/taints': 'new:NoExecute' },
        },
      },
      changes: true,
      add_taints: ['new:NoExecute'],
      remove_taints: ['slow:PreferNoSchedule-'],
      ready: true,
    });
  });

  test('need no request on a new node that has none', () => {
    expect(planNewNode().steps.node).toEqual({
      patch: null,
      changes: false,
      add_taints: [],
      remove_taints: [],
      ready: false,
    });
  });
});

test('the built-in pod network is declared only for a cluster in which no node is Ready', () => {
  const unready = clusterOf('one-node', { nodes: (out) => out.replace('\tTrue\t', '\tFalse\t') });
  const subnet = (cluster: typeof stacked, vars: Dict = {}) =>
    planNewNode(vars, blank, { cluster }).steps.pod_network.may_declare;
  expect(subnet(unready)).toBe('10.244.0.0/16');
  expect([
    subnet(stacked),
    subnet(unready, { pod_network: 'none' }),
    subnet({ ...unready, podNetwork: '10.1.0.0/16' }),
  ]).toEqual(['', '', '']);
});

describe('k3s and k8e', () => {
  const K3S = { kubernetes_distribution: 'k3s' };
  const declared = { control_plane_endpoint: 'api.example.test', pod_subnet: '10.9.0.0/16', pod_network: 'none' };

  test('a server that the last release left converged has nothing to write or restart', () => {
    const vars = { ...SETTINGS, ...K3S, pod_subnet: '10.9.0.0/16', kubelet_extra_args: { 'max-pods': 50, v: true } };
    const plan = planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars });
    expect(Object.keys(plan.files())).toHaveLength(3);
    expect([plan.changes().needed, plan.differences, plan.refusals]).toEqual([false, [], []]);
  });

  test('the first server starts a cluster, and an agent joins the endpoint', () => {
    const node = { 'node-name': 'node2', 'node-ip': '10.77.0.12' };
    expect(planFounder({ ...K3S, ...declared }).steps.k3s?.config).toEqual({
      ...node,
      'node-taint': ['node-role.kubernetes.io/control-plane:NoSchedule'],
      'cluster-init': true,
      'cluster-cidr': '10.9.0.0/16',
      'tls-san': ['api.example.test'],
      'flannel-backend': 'none',
      'disable-network-policy': true,
    });
    expect(planNewNode({ ...declared, kubernetes_distribution: 'k8e' }, hostOf('blank-k3s')).steps.k3s?.config).toEqual(
      {
        ...node,
        server: 'https://api.example.test:6443',
        'token-file': '/etc/k8e/tsplay-token',
      },
    );
  });

  test('registries.yaml keeps odd passwords, and takes a login for every registry', () => {
    const password = `a: "b" #{{ c }}\\`;
    const registries = [
      { host: '192.0.2.5:80', plain_http: true },
      { host: '_default', mirrors: ['192.0.2.5:80'], username: 'pull', password },
    ];
    const { mirrors, configs } = parse(
      planFounder({ ...K3S, registries }).files()['/etc/rancher/k3s/registries.yaml'] ?? '',
    );
    const endpoint = ['http://192.0.2.5:80'];
    expect(mirrors).toEqual({ '192.0.2.5:80': { endpoint }, '*': { endpoint } });
    expect(configs['*'].auth).toEqual({ username: 'pull', password });
  });

  test.each([
    ['k3s', 'arm64', '1.34.3', 'k3s-io/k3s/releases/download/v1.34.3%2Bk3s1/k3s-arm64'],
    ['k3s', 'amd64', 'v1.34.3+k3s2', 'k3s-io/k3s/releases/download/v1.34.3%2Bk3s2/k3s'],
    ['k8e', 'amd64', '1.35.5-20260811', 'xiaods/k8e/releases/download/v1.35.5-20260811%2Bk8e1/k8e'],
  ])('%s for %s in version %s is found at its release', (kubernetes_distribution, arch, kubernetes_version, path) => {
    const plan = planNewNode({ kubernetes_distribution, kubernetes_version }, onMachine(hostOf('blank-k3s'), { arch }));
    expect(plan.steps.artifacts.map(({ url }) => url)).toEqual([`https://github.com/${path}`]);
  });
});
