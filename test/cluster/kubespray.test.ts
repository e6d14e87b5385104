// Nothing connects: the playbooks are only loaded, and the plans are for recorded hosts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { etcdSettings } from '../../src/cluster/etcd/settings.js';
import { KUBESPRAY } from '../../src/cluster/foreign/kubespray.js';
import { QUIET } from '../../src/cluster/foreign/kubespray-names.js';
import { otherToolsReference } from '../../src/cluster/foreign/reference.js';
import { isKubesprays } from '../../src/cluster/foreign/unheeded.js';
import { clusterExtension } from '../../src/cluster/index.js';
import { readSettings, readSome } from '../../src/cluster/settings/read.js';
import { TABLE } from '../../src/cluster/settings/table.js';
import { load } from '../../src/load/prepare.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { tsplay, workspace } from '../support/cli.js';
import {
  clusterOf,
  hostOf,
  planFor,
  planFounder,
  planMember,
  planNewNode,
  RECORDED_AT,
  SETTINGS,
} from './situation.js';

vi.setSystemTime(RECORDED_AT);

const HOSTS = '[kube_control_plane]\ncp1 ansible_host=192.0.2.11\n[kube_node]\nw1 ansible_host=192.0.2.21\n';

async function inventory(vars: object, files = {}) {
  const folder = workspace({ hosts: HOSTS, 'group_vars/all.yaml': JSON.stringify(vars), ...files });
  const { resolver } = await load({ playbook: 'playbooks/add-node.yaml', inventory: [join(folder, 'hosts')] });
  const scope = resolver.scope('w1', {
    ...{ defaults: [clusterExtension.defaults], vars: [], params: [] },
    ...{ locals: () => undefined, searchPath: [] },
  });
  const said = resolver.loader.problems.all.map(({ severity, message }) => `${severity}: ${message}`);
  const named = said.map((each) => each.replace(/^warning: tsplay does not act on these settings of Kubespray: /, ''));
  const setting = (name: string) => readSettings({ settings: { [name]: TABLE[name] }, checks: [] }, scope)[name];
  return { scope, named, setting };
}

const mirror = (host: string, more = {}) => ({ host, capabilities: ['pull', 'resolve'], skip_verify: false, ...more });

describe("Kubespray's variables", () => {
  test.each<[object, object]>([
    [
      {
        http_proxy: 'proxy.test:3128',
        https_proxy: 'https://u:p@proxy.test',
        no_proxy: 'a.test, .b.test',
        additional_no_proxy: '10.0.0.0/8',
      },
      {
        node_http_proxy: 'http://proxy.test:3128',
        node_https_proxy: 'https://u:p@proxy.test',
        node_no_proxy: ['a.test', '.b.test', '10.0.0.0/8'],
      },
    ],
    [
      { kubelet_custom_flags: ['--v=4', '--eviction-hard="memory.available<1Gi" --fail-swap-on=false', '--rotate'] },
      {
        kubelet_extra_args: {
          v: '4',
          'eviction-hard': 'memory.available<1Gi',
          'fail-swap-on': 'false',
          rotate: 'true',
        },
      },
    ],
    [
      {
        kubelet_max_pods: '200',
        kubelet_fail_swap_on: false,
        kubelet_event_record_qps: 0,
        kube_cpu_reserved: 1,
        kubelet_config_extra_args: { serializeImagePulls: false },
      },
      {
        kubeadm_kubelet_configuration: {
          maxPods: 200,
          failSwapOn: false,
          eventRecordQPS: 0,
          kubeReserved: { cpu: '1' },
          serializeImagePulls: false,
        },
      },
    ],
    [
      { kubelet_max_pods: 110, kubelet_custom_flags: [] },
      { kubeadm_kubelet_configuration: {}, kubelet_extra_args: {} },
    ],
    [
      {
        supplementary_addresses_in_ssl_keys: ['api.test'],
        kube_kubeadm_apiserver_extra_args: { 'audit-log-maxage': 0 },
        kube_apiserver_feature_gates: ['A=false'],
      },
      {
        kubeadm_cluster_configuration: {
          apiServer: { certSANs: ['api.test'], extraArgs: { 'audit-log-maxage': '0', 'feature-gates': 'A=false' } },
        },
      },
    ],
    [
      { kube_oidc_auth: true, kube_oidc_url: 'https://id.test', kube_oidc_client_id: 'k' },
      {
        kubeadm_cluster_configuration: {
          apiServer: { extraArgs: { 'oidc-issuer-url': 'https://id.test', 'oidc-client-id': 'k' } },
        },
      },
    ],
    [
      { enable_dual_stack_networks: true, kube_pods_subnet: '10.1.0.0/16', kube_pods_subnet_ipv6: 'fd00:1::/56' },
      { pod_subnet: '10.1.0.0/16,fd00:1::/56', service_subnet: '10.233.0.0/18,fd85:ee78:d8a6:8607::1000/116' },
    ],
    [
      { ipv4_stack: false, ipv6_stack: true, ip: '192.0.2.21', ip6: '2001:db8::21' },
      { pod_subnet: 'fd85:ee78:d8a6:8607::1:0000/112', node_ip: '2001:db8::21' },
    ],
    [
      { loadbalancer_apiserver: { address: '192.0.2.10', port: 8383 }, apiserver_loadbalancer_domain_name: 'api.test' },
      { control_plane_endpoint: 'api.test:8383', hosts_entries: { 'api.test': '192.0.2.10' } },
    ],
    [{ loadbalancer_apiserver: { address: '2001:db8::10' } }, { control_plane_endpoint: '[2001:db8::10]:6443' }],
    [
      { registry_host: 'r.test', kube_image_repo: '{{ registry_host }}/k8s', pod_infra_version: '3.10' },
      {
        kubernetes_image_repository: 'r.test/k8s',
        containerd_sandbox_image: 'r.test/k8s/pause:3.10',
        kubeadm_cluster_configuration: { dns: { imageRepository: 'r.test/k8s/coredns' } },
      },
    ],
    [
      { additional_sysctl: [{ name: 'vm.swappiness', value: 0 }] },
      { configure_os_extra_sysctls: { 'vm.swappiness': '0' } },
    ],
    [
      {
        containerd_additional_runtimes: [
          {
            name: 'nvidia',
            type: 'io.containerd.runc.v2',
            engine: '',
            options: { BinaryName: '"/bin/n"', SystemdCgroup: 'true', Root: '' },
          },
        ],
      },
      {
        container_runtimes: {
          nvidia: { runtime_type: 'io.containerd.runc.v2', options: { BinaryName: '/bin/n', SystemdCgroup: true } },
        },
      },
    ],
    [
      {
        containerd_registries_mirrors: [
          {
            prefix: 'docker.io',
            mirrors: [mirror('https://m.test', { skip_verify: true }), mirror('https://registry-1.docker.io')],
          },
          { prefix: 'r.test:5000', mirrors: [mirror('http://r.test:5000', { skip_verify: true })] },
          {
            prefix: 'quay.io',
            registry: 'quay.io',
            mirrors: [mirror('https://h.test/v2/quay', { override_path: true })],
          },
        ],
        containerd_registry_auth: [
          { registry: 'r.test:5000', username: 'u', password: 1234 },
          { registry: 'registry-1.docker.io', auth: btoa('me:a:b') },
        ],
      },
      {
        registries: [
          { host: 'docker.io', mirrors: ['https://m.test'], username: 'me', password: 'a:b' },
          { host: 'm.test', skip_verify: true, mirror_only: true },
          { host: 'r.test:5000', plain_http: true, username: 'u', password: '1234' },
          { host: 'quay.io', mirrors: ['https://h.test/v2/quay'] },
        ],
      },
    ],
    [
      {
        containerd_registries: { 'docker.io': 'https://m.test' },
        containerd_insecure_registries: { 'a.test': 'http://a.test', 'b.test': 'https://b.test' },
      },
      {
        registries: [
          { host: 'docker.io', mirrors: ['https://m.test'] },
          { host: 'a.test', plain_http: true },
          { host: 'b.test', skip_verify: true },
        ],
      },
    ],
    [{ drain_timeout: '1m30s' }, { drain_timeout: 90 }],
    [{ containerd_insecure_registries: ['a.test:5000'] }, { registries: [{ host: 'a.test:5000', plain_http: true }] }],
    [
      { containerd_registries_mirrors: [{ prefix: 'docker.io', mirrors: [mirror('https://registry-1.docker.io')] }] },
      { registries: [] },
    ],
  ])('are translated, with no warning (%#)', async (vars, expected) => {
    const { named, setting } = await inventory(vars);
    expect(named).toEqual([]);
    expect(Object.fromEntries(Object.keys(expected).map((name) => [name, setting(name)]))).toEqual(expected);
  });

  test.each<[object, string]>([
    [{ kube_proxy_mode: 'ipvs', helm_enabled: true, metallb_enabled: false }, 'kube_proxy_mode, helm_enabled'],
    [{ kube_api_anonymous_auth: false, kube_log_level: 0 }, 'kube_api_anonymous_auth, kube_log_level'],
    [{ bin_dir: '/opt/bin', kube_script_dir: '{{ bin_dir }}/scripts' }, 'bin_dir'],
    [{ kube_oidc_url: 'https://id.test', kube_pods_subnet_ipv6: 'fd00::/56' }, 'kube_oidc_url, kube_pods_subnet_ipv6'],
    [{ kubelet_max_pods: 'many' }, 'kubelet_max_pods (tsplay cannot take this value)'],
    [{ kubelet_custom_flags: ['--a=1', '--a=2'] }, 'kubelet_custom_flags (tsplay cannot take this value)'],
    [{ kubelet_custom_flags: ['--a={{ kube_config_dir }}'] }, 'kubelet_custom_flags (it reads something undefined)'],
    [{ http_proxy: "{{ lookup('env', 'http_proxy') | default('') }}" }, 'http_proxy (it needs --templating jinja)'],
    [{ kubelet_max_pods: 200, kubernetes_distribution: 'k3s' }, 'kubelet_max_pods (it is for kubeadm only)'],
    [
      { kubelet_custom_flags: ['--v=4'], kubelet_extra_args: { v: 2 } },
      'kubelet_custom_flags (kubelet_extra_args is set)',
    ],
    [
      { containerd_additional_runtimes: [{ name: 'a', type: 'b', base_runtime_spec: 'c' }] },
      'containerd_additional_runtimes[0].base_runtime_spec',
    ],
  ])('are otherwise named, and never an error (%#)', async (vars, expected) => {
    expect((await inventory(vars)).named).toEqual([expected]);
  });

  test.each<object>([
    {
      app_port: 80,
      kube_team: 'a',
      kubelet_notes: 'b',
      bin_dir: '/opt/bin',
      ntp_servers: ['a.test'],
      docker_version: 1,
    },
    { calico_version: '3.30', note: 'calico-{{ calico_version }}' },
    { kube_version: 'v1.34.3', kubernetes_version: '1.34.3', kube_proxy_mode: 'iptables', upstream_dns_servers: [] },
    { kubelet_custom_flags: ['--a={{ ansible_default_ipv4.address }}'] },
  ])("get no warning if they are the user's own, change nothing, or wait for facts (%#)", async (vars) => {
    expect((await inventory(vars)).named).toEqual([]);
  });

  test('leave the host bastion named', async () => {
    expect((await inventory({}, { hosts: `${HOSTS}[bastion]\nbastion` })).named).toEqual([
      expect.stringMatching(/^the host bastion/),
    ]);
  });

  test("yield to tsplay's own name", async () => {
    const { setting } = await inventory({ kube_image_repo: 'a.test', kubernetes_image_repository: 'b.test' });
    expect([setting('kubernetes_image_repository'), setting('kubeadm_cluster_configuration')]).toEqual(['b.test', {}]);
  });

  test('leave a registry alone, with its login and those that it is a mirror of, if an entry would lose a part', async () => {
    const { named, setting } = await inventory({
      containerd_registries_mirrors: [
        { prefix: 'a.test', mirrors: [mirror('https://m.test', { header: { Authorization: 'Basic c2VjcmV0' } })] },
        { prefix: 'b.test', mirrors: [mirror('https://a.test', { skip_verify: true })] },
        { prefix: 'c.test', mirrors: [mirror('https://m.test')] },
      ],
      containerd_registry_auth: [{ registry: 'a.test', username: 'u', password: 'p' }],
    });
    expect(setting('registries')).toEqual([{ host: 'c.test', mirrors: ['https://m.test'] }]);
    expect(named).toEqual([expect.stringMatching(/mirrors\[0\] \(.*"header"\), .*mirrors\[1\] .*auth\[0\] /)]);
  });

  test("take the address of etcd's archive as offline.yml writes it", async () => {
    const archive = 'v{{ etcd_version }}/etcd-v{{ etcd_version }}-linux-{{ image_arch }}.tar.gz';
    const { scope } = await inventory({ files: 'https://f.test', etcd_download_url: `{{ files }}/etcd/${archive}` });
    expect(readSome(etcdSettings, ['etcd_download_url'], scope).etcd_download_url).toBe('https://f.test/etcd');
  });
});

describe('the commands', () => {
  const cwd = () =>
    workspace({
      hosts: HOSTS.replace('w1', 'w1 ip=192.0.2.121 access_ip=192.0.2.221'),
      'group_vars/all.yaml': `argocd_admin_password: hunter2hunter2\ncontainerd_registry_auth: [{ registry: a.test, auth: ${btoa('me:opensesame')} }]\n`,
      'group_vars/kube_control_plane.yaml': 'kubernetes_audit: true\n',
    });

  test.each([[['run', '--syntax-check']], [['lint']]])(
    '%j gives one warning for all hosts, without values',
    async (command) => {
      const { code, stdout, stderr } = await tsplay([...command, 'playbooks/add-node.yaml', '-i', 'hosts'], {
        cwd: cwd(),
      });
      const said = stdout + stderr;
      expect([code, said.match(/warning/g)?.length]).toEqual([0, 1]);
      for (const name of ['argocd_admin_password', 'kubernetes_audit', 'access_ip']) expect(said).toContain(name);
      expect(said).not.toContain('hunter2');
    },
  );

  test('vars says which variable a setting came from, and masks a login', async () => {
    const args = [
      'vars',
      'w1',
      'node_ip',
      'registries',
      '-i',
      'hosts',
      '--playbook',
      'playbooks/add-node.yaml',
      '--explain',
    ];
    const { stdout } = await tsplay(args, { cwd: cwd() });
    expect(stdout).toMatch(
      /^node_ip: 192.0.2.121\n {2}# from ip in hosts:4:.*# from containerd_registry_auth in group_vars\/all.yaml:2:1/s,
    );
    expect(stdout).not.toContain('opensesame');
    const json = JSON.parse((await tsplay([...args, '--output', 'json'], { cwd: cwd() })).stdout);
    expect(json.node_ip).toMatchObject({ value: '192.0.2.121', from: [{ name: 'ip', line: 4 }] });
  });
});

describe('the plan', () => {
  test('is the same with every variable at a value that gets no warning', () => {
    const usual = KUBESPRAY.flatMap(({ from, usual = [] }) => usual.map((value) => [from[0], value]));
    const { steps, differences } = planMember({ ...QUIET, ...Object.fromEntries(usual) });
    expect({ steps, differences }).toEqual({ steps: planMember().steps, differences: [] });
  });

  const vars = {
    supplementary_addresses_in_ssl_keys: ['api.test'],
    kube_profiling: false,
    kube_apiserver_feature_gates: ['A=true'],
    loadbalancer_apiserver: { address: '192.0.2.10' },
  };

  test.each([
    ['1.30.9', { profiling: 'false' }],
    ['1.34.3', [{ name: 'profiling', value: 'false' }]],
  ])('gives kubeadm %s the flags in its form', (kubernetes_version, extraArgs) => {
    expect(planFounder({ ...vars, kubernetes_version }).steps.kubeadm?.init[1]?.scheduler).toEqual({ extraArgs });
  });

  test("has the kubelet's settings on each node, as Kubespray does", () => {
    const vars = { kubelet_max_pods: 200 };
    const { patches, join } = planNewNode(vars).steps.kubeadm;
    expect([patches.map(({ patch }) => patch), 'patches' in join]).toEqual([[{ maxPods: 200 }], true]);
    const worker = hostOf('worker');
    const joined = (maxPods: number) => ({
      ...worker,
      kubelet: { ...worker.kubelet, config: { maxPods } },
      patches: new Map([...worker.patches, [patches[0].file, patches[0].patch]]),
    });
    expect(planMember(vars, joined(200)).differences).toEqual([]);
    expect(planMember(vars, joined(110)).differences).toMatchObject([{ key: 'maxPods' }]);
  });

  test('finds no difference in the items that Kubespray adds, and finds one that is missing', () => {
    const cluster = clusterOf('two-nodes');
    const profiling = { name: 'profiling', value: 'False' };
    const configuration = {
      ...cluster.configuration,
      controlPlaneEndpoint: 'lb-apiserver.kubernetes.local:6443',
      apiServer: {
        certSANs: ['localhost', 'api.test'],
        extraArgs: [
          { name: 'bind-address', value: '::' },
          profiling,
          { name: 'feature-gates', value: 'B=true,A=true' },
        ],
      },
      controllerManager: { extraArgs: [profiling] },
      scheduler: { extraArgs: { profiling: 'False' } },
    };
    const keys = (more: object) =>
      planFor({
        hosts: { node2: hostOf('worker') },
        cluster: { ...cluster, configuration },
        vars: { ...SETTINGS, ...vars, ...more },
      })
        .differences.filter(({ of }) => of === 'cluster')
        .map(({ key }) => key);
    expect(keys({})).toEqual([]);
    expect(
      keys({ supplementary_addresses_in_ssl_keys: ['b.test'], kube_apiserver_feature_gates: ['A=false'] }),
    ).toEqual(['apiServer.certSANs', 'apiServer.extraArgs.feature-gates.A']);
  });
});

describe('the table', () => {
  test('translates only to settings, and knows each variable that has a quiet value', () => {
    expect(KUBESPRAY.filter(({ to }) => !(to.split('.')[0] in TABLE))).toEqual([]);
    expect(Object.keys(QUIET).filter((name) => !isKubesprays(name))).toEqual([]);
  });

  test('gives docs/other-tools.md (npm run docs rewrites it)', () => {
    expect(readFileSync(join(packageRoot, 'docs/other-tools.md'), 'utf8')).toBe(otherToolsReference());
  });
});
