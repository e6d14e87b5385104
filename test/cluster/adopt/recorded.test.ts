// Hosts as they were recorded in the lab, and hosts of k3s.
import { describe, expect, test } from 'vitest';
import { readNode } from '../../../src/cluster/adopt/node.js';
import { setOnCluster } from '../../../src/cluster/adopt/set-before.js';
import { DISTRIBUTIONS } from '../../../src/cluster/distributions.js';
import { HOST_PATHS, OS_FILES } from '../../../src/cluster/host-paths.js';
import { KUBELET_PATCH } from '../../../src/cluster/plan/kubeadm.js';
import { SYSCTLS } from '../../../src/cluster/plan/os.js';
import { clusterOf, edited, hostOf, planFor, recorded, SETTINGS } from '../situation.js';
import { adopt, adoptRecorded } from './adopted.js';
import { cluster, listed, stamps } from './machines.js';

test('a member that was tuned by hand has an empty plan', async () => {
  const { findings, problems, newcomer } = await adoptRecorded(edited('one-node'), [edited('tuned')]);
  expect([findings, problems]).toEqual([[], []]);
  expect(Object.keys(newcomer.container_runtimes)).toEqual(['runsc']);
  expect(newcomer.registries).toContainEqual(expect.objectContaining({ password: expect.any(String) }));
});

test("a member with Kubespray's layout has an empty plan, and what only its kubelet has is named", async () => {
  const { findings, problems, notes } = await adoptRecorded(edited('kubespray-cluster'), [edited('kubespray')]);
  expect([findings, problems]).toEqual([[], []]);
  expect(notes).toContainEqual(expect.stringContaining('maxPods'));
});

test("what tsplay set in the cluster's ConfigMaps is declared again, or named", () => {
  const entry = (setting: string, path: string, value: unknown) => ({
    setting,
    path: path.split('.'),
    value,
    before: null,
  });
  const applied = {
    cluster: [
      entry('kubeadm_cluster_configuration', 'scheduler.extraArgs.v', '2'),
      entry('encryption_secret', 'apiServer.extraArgs.encryption-provider-config', '/x'),
    ],
    proxy: [entry('kube_proxy_configuration', 'mode', 'ipvs')],
  };
  const { settings, notes } = setOnCluster({ ...clusterOf('one-node'), applied });
  expect(settings).toEqual({
    kubeadm_cluster_configuration: { scheduler: { extraArgs: [{ name: 'v', value: '2' }] } },
    kube_proxy_configuration: { mode: 'ipvs' },
  });
  expect(notes).toEqual([expect.stringContaining('has set encryption_secret')]);
});

test('a member needs no line of its own for the names that its /etc/hosts has', async () => {
  const { findings, draft, newcomer } = await adopt([{ etcHosts: '192.0.2.5 git.example.test\n' }]);
  expect([findings, draft.hosts[0].kept, newcomer.hosts_entries]).toEqual([
    [],
    [],
    { 'git.example.test': '192.0.2.5' },
  ]);
});

describe('a member whose files tsplay wrote', () => {
  const worker = { name: 'node2', address: '10.77.0.12', controlPlane: true };
  const [cert] = SETTINGS.registries;

  /** The recording, with the files that these settings lead to. */
  function written(vars) {
    const plan = planFor({ hosts: { node2: hostOf('worker') }, cluster: clusterOf('two-nodes'), vars });
    const files = plan.files();
    const mode = (path: string) => plan.runtime.files.find((file) => file.path === path)?.mode ?? '600';
    const where = (pattern: RegExp) => Object.fromEntries(Object.entries(files).filter(([path]) => pattern.test(path)));
    return edited('worker', {
      stamps: stamps({ ...files, '/run/tsplay/containerd.toml': files['/etc/containerd/config.toml'] }, mode),
      configs: listed(where(/config\.toml$|proxy|\.conf$/)),
      dump: files['/etc/containerd/config.toml'],
      hostsFiles: listed(where(/hosts\.toml$/)),
      certificates: listed(where(/\.crt$/)),
      environment: plan.steps.containerd.proxy.lines.join('\n').replaceAll('"', ''),
    });
  }

  test.each([
    ['registries', { registries: SETTINGS.registries }],
    [
      'runtimes',
      {
        container_runtimes: { kata: { runtime_type: 'io.containerd.kata.v2', privileged_without_host_devices: false } },
      },
    ],
    ['extra config', { registries: [cert], containerd_extra_config: '[metrics]\naddress = ":1338"\n' }],
    ['proxy', { node_https_proxy: 'http://proxy.example.test:3128', node_no_proxy: ['node1', '.corp.test'] }],
  ])('gets its %s back, to the byte', async (_, vars) => {
    const { findings, notes, newcomer } = await adoptRecorded(cluster([worker]), [written(vars)]);
    expect([findings, notes.filter((note) => note.includes('plan'))]).toEqual([[], []]);
    expect(Object.keys(newcomer)).toEqual(expect.arrayContaining(Object.keys(vars)));
  });

  test('is not said to lack its taint if it is a control-plane node that takes pods', async () => {
    const { draft, notes } = await adoptRecorded(cluster([{ ...worker, taints: [] }]), [written({})]);
    expect([draft.hosts[0].groups, notes.join()]).toEqual([
      ['kube_control_plane', 'kube_node'],
      expect.not.stringContaining('NoSchedule'),
    ]);
  });

  test('is given again all that tsplay set on it, so that none of it is taken out', async () => {
    const recording = written({});
    const entry = (setting: string, path: string[], value: unknown) => ({ setting, path, value, before: null });
    const kubelet = ['maxPods', 'podsPerCore'].map((key) => entry('kubeadm_kubelet_configuration', [key], 9));
    const { answers } = recording;
    const sysctls = Object.entries({ ...SYSCTLS, 'vm.dirty_ratio': 3 }).map((pair) => `${pair.join('=')}\n`);
    answers.osFiles.out = listed({
      [OS_FILES.sysctls]: sysctls.join(''),
      [OS_FILES.modules]: 'overlay\nbr_netfilter\nip_vs\n',
    });
    answers.sysctls.out += 'vm.dirty_ratio=3\n';
    answers.texts.out = listed({ [HOST_PATHS.applied]: JSON.stringify({ version: 1, kubelet }) });
    answers.kubeletConfig.out += 'maxPods: 9\npodsPerCore: 4\n';
    const { findings, newcomer } = await adoptRecorded(cluster([worker]), [recording]);
    expect(findings).toEqual([]);
    expect(newcomer).toMatchObject({
      configure_os_extra_sysctls: { 'vm.dirty_ratio': '3' },
      configure_os_extra_modules: ['ip_vs'],
    });
    expect(newcomer.kubeadm_kubelet_configuration).toEqual({ maxPods: 9 });
  });

  test('passes on what its join added to its patches, and has an empty plan', async () => {
    const recording = written({});
    recording.answers.texts.out = listed({
      [`${HOST_PATHS.kubeadm_patches}/${KUBELET_PATCH}`]: '{"maxPods":9}',
      [`${HOST_PATHS.kubeadm_patches}/etcd100+strategic.json`]: '{"metadata":{"labels":{"a":"b"}}}',
    });
    const { findings, newcomer } = await adoptRecorded(cluster([worker]), [recording]);
    expect([findings, newcomer.kubeadm_patches]).toMatchObject([[], [{ patch: { maxPods: 9 } }, { target: 'etcd' }]]);
  });

  test('keeps the labels that tsplay set, whatever they look like', async () => {
    const ours = (out: string) => out.replace(/\t\t\nend/, '\tkubernetes.io/hostname\t\nend');
    const described = cluster([worker]);
    described.answers.nodes.out = ours(described.answers.nodes.out);
    const { findings, varsOf } = await adoptRecorded(described, [written({})]);
    expect([findings, varsOf('node2').node_labels]).toEqual([[], { 'kubernetes.io/hostname': 'node2' }]);
  });
});

describe('k3s', () => {
  const DIR = '/etc/rancher/k3s';
  // The recording is of a stand-in beside a plain API server. That of k3s names its release.
  const described = edited('k3s-cluster', {
    version: '{"gitVersion": "v1.34.3+k3s1"}',
    // A server gets its role's label only some seconds after it starts, which a recording may not have waited for.
    nodes: (out) => out.replace('\t{', '\t{"node-role.kubernetes.io/control-plane":"true",'),
  });
  const server = (files: Record<string, string>, service = '', mode = () => '600') =>
    edited('k3s-server', {
      texts: listed({ [`${DIR}/config.yaml`]: files[`${DIR}/config.yaml`] ?? '' }),
      settingFiles: listed(files),
      stamps: stamps(
        Object.fromEntries(Object.entries(files).filter(([path]) => /tsplay|registries/.test(path))),
        mode,
      ),
      service,
    });

  test('as its install script sets it up: a new node gets the settings, and the member keeps its files', async () => {
    const words =
      '--cluster-cidr 10.9.0.0/16 --disable=traefik --disable servicelb --token hush-hush --kubelet-arg max-pods=50 --secrets-encryption';
    const files = {
      [`${DIR}/config.yaml`]: 'service-cidr: 10.8.0.0/16\nagent-token: hush-hush\n',
      [`${DIR}/registries.yaml`]:
        'mirrors:\n  docker.io:\n    endpoint: [https://m.test]\nconfigs:\n  m.test:\n    auth: { username: me, password: 12345 }\n',
    };
    const service = `ExecStart={ path=/usr/local/bin/k3s ; argv[]=/usr/local/bin/k3s server ${words} ; ignore_errors=no }\nHTTPS_PROXY=http://p.test:3128\n`;
    const { findings, newcomer, notes, texts } = await adoptRecorded(described, [server(files, service)], 'k3s');
    expect(findings).toEqual([]);
    expect(newcomer).toEqual({
      kubernetes_distribution: 'k3s',
      kubernetes_version: '1.34.3+k3s1',
      pod_subnet: '10.9.0.0/16',
      service_subnet: '10.8.0.0/16',
      kubelet_extra_args: { 'max-pods': '50' },
      k3s_server_config: { disable: ['traefik', 'servicelb'], 'secrets-encryption': true },
      node_https_proxy: 'http://p.test:3128',
      registries: [
        { host: 'm.test', username: 'me', password: '12345' },
        { host: 'docker.io', mirrors: ['https://m.test'] },
      ],
    });
    expect([notes, JSON.stringify(texts).includes('hush')]).toEqual([[expect.stringContaining('agent-token')], false]);
  });

  const registries = (text: string) => server({ [`${DIR}/registries.yaml`]: text });

  test.each(['0123', 'no', '1.10', '1_000', '2026-01-01'])(
    'the unquoted password %s stays as written',
    async (password) => {
      const text = `configs:\n  m.test:\n    auth: { username: me, password: ${password} }\n    tls:\n      ca_file:\n      insecure_skip_verify: yes\n`;
      const { newcomer, notes } = await adoptRecorded(described, [registries(text)], 'k3s');
      expect([newcomer.registries, notes]).toEqual([
        [{ host: 'm.test', username: 'me', password, skip_verify: true }],
        [],
      ]);
    },
  );

  test('a login with an empty name is named, and not declared', async () => {
    const text = 'configs:\n  m.test:\n    auth:\n      username:\n      password: word\n';
    const { newcomer, notes } = await adoptRecorded(described, [registries(text)], 'k3s');
    expect([newcomer.registries, notes]).toEqual([[{ host: 'm.test' }], [expect.stringContaining('a login')]]);
  });

  test('a registries.yaml that cannot be parsed is found as its node is read', () => {
    const recording = registries('mirrors:\n\tm.test: [');
    recording.answers.etcHosts = { rc: 0, out: '', err: '' };
    expect(() => readNode(recording, DISTRIBUTIONS.k3s)).toThrow(`could not read ${DIR}/registries.yaml`);
  });

  test('as tsplay sets it up: the member gets its settings back, to the byte', async () => {
    const vars = {
      ...SETTINGS,
      kubernetes_distribution: 'k3s',
      kubelet_extra_args: { v: 2, 'max-pods': 50 },
      k3s_server_config: { 'disable+': ['traefik'] },
    };
    const files = planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars }).files();
    const config = Buffer.from(recorded('k3s-server').answers.texts.out.split('\t')[1], 'base64').toString();
    const { findings, draft } = await adoptRecorded(
      described,
      [server({ [`${DIR}/config.yaml`]: config, ...files })],
      'k3s',
    );
    expect([findings, draft.hosts[0].kept, draft.notes]).toEqual([[], [], []]);
  });
});
