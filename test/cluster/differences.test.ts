import { describe, expect, test, vi } from 'vitest';
import { etcdSettings } from '../../src/cluster/etcd/settings.js';
import { NOT_COMPARED } from '../../src/cluster/settings/effects.js';
import { TABLE } from '../../src/cluster/settings/table.js';
import type { Dict, Value } from '../../src/document/value.js';
import { createdClusterVars } from '../lab/created-cluster.js';
import { clusterOf, hostOf, planFor, planMember, RECORDED_AT, SETTINGS } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const created = clusterOf('created-cluster');
const founder = (vars: Dict, more: object = {}) =>
  planFor({
    hosts: { node1: hostOf('founder') },
    cluster: created,
    vars: {
      ...(createdClusterVars as Dict),
      containerd_sandbox_image: SETTINGS.containerd_sandbox_image ?? '',
      ...vars,
    },
    ...more,
  });
const K3S = { ...SETTINGS, kubernetes_distribution: 'k3s', kubelet_extra_args: { 'max-pods': 50, v: true } };
const server = (vars: Dict) =>
  planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars: { ...K3S, ...vars } });

describe('every setting that a host holds shows when it is declared otherwise', () => {
  const APPLIED: Record<string, Value> = {
    node_labels: {},
    node_taints: [],
    containerd_version: '1.7.1',
    runc_version: '1.2.0',
    containerd_sandbox_image: 'a.test/pause:1',
    containerd_root: '/a',
    containerd_state: '/a',
    containerd_snapshotter: 'zfs',
    containerd_cgroup_driver: 'cgroupfs',
    containerd_cni_bin_dir: '/a',
    containerd_cni_conf_dir: '/a',
  };
  const WARNED: Record<string, Value> = {
    kubernetes_version: '1.34.3',
    kubernetes_image_repository: 'a.test',
    cluster_name: 'other',
    control_plane_endpoint: 'a.test:6443',
    pod_subnet: '10.9.0.0/16',
    service_subnet: '10.8.0.0/16',
    dns_domain: 'a.test',
    pod_network: 'none',
    etcd_external: true,
    kubelet_extra_args: { v: 2 },
    kubeadm_cluster_configuration: { dns: { imageTag: 'v1' } },
    kubeadm_kubelet_configuration: { maxPods: 200 },
    kubeadm_patches: [],
  };
  const IN_FILES: Record<string, [typeof planMember, Value]> = {
    registries: [planMember, []],
    containerd_extra_config: [planMember, 'oom_score = 1'],
    container_runtimes: [planMember, { runsc: { runtime_type: 'io.containerd.runsc.v1' } }],
    containerd_default_runtime: [planMember, 'runsc'],
    node_http_proxy: [planMember, 'http://192.0.2.9:3128'],
    node_https_proxy: [server, 'http://192.0.2.9:3128'],
    k3s_server_config: [server, { debug: true }],
  };

  test('and none does on the clusters as they were recorded', () => {
    expect([founder({}), planMember(), server({})].map(({ differences }) => differences)).toEqual([[], [], []]);
  });

  test.each(Object.entries(APPLIED))('%s, which the steps apply', (name, value) => {
    const plan = planMember({ [name]: value });
    expect(plan.differences.map(({ setting }) => setting)).toEqual([name]);
    expect(plan.changes().needed || plan.steps.node.patch !== null).toBe(true);
  });

  test.each(Object.entries(WARNED))('%s, which gets a warning', (name, value) => {
    const { differences, warnings } = founder({ [name]: value });
    expect(differences.map(({ setting }) => setting)).toEqual([name]);
    expect([...warnings.cluster, ...warnings.node]).toHaveLength(1);
  });

  test.each(Object.entries(IN_FILES))("%s, in the runtime's files", (name, [plan, value]) => {
    expect(plan({ [name]: value }).changes().paths).not.toEqual([]);
  });

  test('k3s_agent_config, on an agent', () => {
    const agent = (vars: Dict) =>
      planFor({
        hosts: { node1: hostOf('k3s-server') },
        cluster: clusterOf('k3s-cluster'),
        controlPlane: [],
        vars: { ...K3S, ...vars },
      });
    expect([agent({}), agent({ k3s_agent_config: { debug: true } })].map((plan) => plan.changes().needed)).toEqual([
      false,
      true,
    ]);
  });

  test('node_name and node_ip, which get a warning', () => {
    const { differences, warnings } = founder({}, { identities: { node1: { name: 'first', address: '192.0.2.1' } } });
    expect(differences.map(({ setting }) => setting)).toEqual(['node_name', 'node_ip']);
    expect(warnings.node).toEqual([expect.stringContaining('the name first and the address 192.0.2.1')]);
  });

  test('so one cannot be added to the table without a case here', () => {
    const held = Object.entries(TABLE).filter(([name, { observed }]) => observed && !(name in etcdSettings.settings));
    const uncompared = held.filter(([, { observed }]) => observed === NOT_COMPARED).map(([name]) => name);
    // Membership refuses another distribution, and the cluster itself compares a manifest.
    // The list of what a proxy leaves out has a test beside the proxy's.
    // node_ip6 counts only in a dual-stack cluster, which layout.test.ts has.
    const elsewhere = [
      'node_no_proxy',
      'kubernetes_distribution',
      'pod_network_manifest',
      'k3s_agent_config',
      'node_name',
      'node_ip',
      'node_ip6',
    ];
    expect(held.map(([name]) => name).sort()).toEqual(
      [...Object.keys({ ...APPLIED, ...WARNED, ...IN_FILES }), ...elsewhere, ...uncompared].sort(),
    );
    expect(uncompared).toEqual([
      'hosts_entries',
      'configure_os_extra_packages',
      'configure_os_extra_modules',
      'configure_os_extra_sysctls',
      'cni_plugins_version',
    ]);
  });
});

describe('a setting that the cluster took at its creation', () => {
  const cluster = {
    ...created,
    kubelet: { maxPods: 50, syncFrequency: '1m30s', evictionHard: { 'nodefs.available': '5%' } },
  };
  const said = (kubeadm_kubelet_configuration: Dict) =>
    founder({ kubeadm_kubelet_configuration }, { cluster }).warnings.cluster;

  test('is not reported if Kubernetes only spells it another way, or leaves it out', () => {
    expect(said({ maxPods: 50, syncFrequency: '90s', readOnlyPort: 0, tlsCipherSuites: [] })).toEqual([]);
  });

  test.each<[Dict, string]>([
    [{ maxPods: 200 }, 'maxPods: declared 200, running 50'],
    [{ syncFrequency: '1m' }, 'declared "1m", running "1m30s"'],
    [{ failSwapOn: false }, 'failSwapOn: declared false, running without it'],
    [{ evictionHard: { 'nodefs.available': '9%' } }, 'evictionHard.nodefs.available'],
  ])('is reported for %j', (given, message) => {
    expect(said(given)).toEqual([expect.stringContaining(message)]);
  });
});

describe('a setting that a member took when it joined', () => {
  test('is not reported if it is a patch for another kind of node, or one that this upgrade applies', () => {
    const kubeadm_patches = [{ target: 'etcd', patch: { a: 1 } }];
    expect(planMember({ kubeadm_patches }).differences).toEqual([]);
    const upgrade = { prepare_upgrade: true, prepare_members_only: true, kubernetes_version: '1.34.3' };
    expect(founder({ kubeadm_patches, ...upgrade }).warnings.node).toEqual([]);
  });

  test("is compared with k3s's config.yaml", () => {
    expect(
      server({ pod_subnet: '10.8.0.0/16', control_plane_endpoint: 'api' }).warnings.node[0]?.split('\n').slice(1),
    ).toEqual([
      '- cluster-cidr: declared "10.8.0.0/16", running "10.9.0.0/16"',
      '- tls-san: declared ["api"], running without it',
    ]);
  });
});
