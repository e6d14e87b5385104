import { describe, expect, test, vi } from 'vitest';
import { etcdSettings } from '../../src/cluster/etcd/settings.js';
import { CORDONED, rowsOf } from '../../src/cluster/reconfigure/rows.js';
import { clusterRows, planWhole } from '../../src/cluster/reconfigure/whole.js';
import { TABLE } from '../../src/cluster/settings/table.js';
import { ADDONS } from '../../src/cluster/upkeep/addons/settings.js';
import { BACKUP } from '../../src/cluster/upkeep/backup/settings.js';
import { CERTIFICATES } from '../../src/cluster/upkeep/certificates/settings.js';
import { ENDPOINT } from '../../src/cluster/upkeep/endpoint/settings.js';
import { IMAGES } from '../../src/cluster/upkeep/images/settings.js';
import type { Dict, Value } from '../../src/document/value.js';
import { createdClusterVars } from '../lab/created-cluster.js';
import { created, planCreated as founder } from './created.js';
import { clusterOf, hostOf, planFor, planMember, RECORDED_AT, SETTINGS } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const K3S = { ...SETTINGS, kubernetes_distribution: 'k3s', kubelet_extra_args: { 'max-pods': 50, v: true } };
const server = (vars: Dict) =>
  planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars: { ...K3S, ...vars } });

type Scene = (vars: Dict) => ReturnType<typeof planMember>;

const agent: Scene = (vars) =>
  planFor({
    hosts: { node1: hostOf('k3s-server') },
    cluster: clusterOf('k3s-cluster'),
    controlPlane: [],
    vars: { ...K3S, ...vars },
  });
const cordoned: Scene = (vars) => {
  const cluster = clusterOf('two-nodes');
  const nodes = cluster.nodes.map((node) => ({ ...node, taints: [CORDONED] }));
  return planFor({
    hosts: { node2: hostOf('worker') },
    cluster: { ...cluster, nodes },
    vars: { ...SETTINGS, ...vars },
  });
};
const withProxy: Scene = (vars) =>
  founder(vars, { cluster: { ...created, proxy: { config: {}, kubeconfig: '', trial: false } } });
const identified =
  (identity: object): Scene =>
  () =>
    founder({}, { identities: { node1: identity } });

/** The plan's rows and apply's phases, for a run that has every node. */
function wholeOf(planned: ReturnType<Scene>) {
  const { situation } = planned;
  const cluster = { ...situation.cluster, nodes: [situation.membership.node] } as typeof created;
  return planWhole(cluster, [planned], [...rowsOf(planned, planned.changes()), ...clusterRows(cluster, [planned])]);
}

describe('every setting that a host holds shows in the plan when it is declared otherwise', () => {
  const made = createdClusterVars.kubeadm_cluster_configuration;
  const certificate = (SETTINGS.registries as Dict[])[0]?.ca;
  const runtime = (plan) => plan.changes().needed;
  const restarts = (name: string) => (plan) =>
    plan.steps.reconfigure.due && plan.differences.some(({ component }) => component === name);
  const os = (part: string) => (plan) =>
    plan.steps.reconfigure.due && JSON.stringify(plan.steps.reconfigure.os[part]).length > 4;

  /** The scene, the other value, the phase of apply that closes it, and what shows that its steps have work. */
  const APPLIED: Record<string, [Scene, unknown, string, (plan) => boolean]> = {
    kubernetes_version: [founder, '1.34.3', 'upgrade', (plan) => plan.steps.upgrade.due],
    node_labels: [planMember, {}, 'members', (plan) => plan.steps.node.changes],
    node_taints: [planMember, [], 'members', (plan) => plan.steps.node.changes],
    containerd_version: [planMember, '1.7.1', 'members', runtime],
    runc_version: [planMember, '1.2.0', 'members', runtime],
    containerd_sandbox_image: [planMember, 'a.test/pause:1', 'members', runtime],
    containerd_root: [cordoned, '/a', 'members', runtime],
    containerd_state: [cordoned, '/a', 'members', runtime],
    containerd_snapshotter: [cordoned, 'zfs', 'members', runtime],
    containerd_cgroup_driver: [cordoned, 'cgroupfs', 'members', runtime],
    containerd_cni_bin_dir: [cordoned, '/a', 'members', runtime],
    containerd_cni_conf_dir: [cordoned, '/a', 'members', runtime],
    registries: [planMember, [], 'members', runtime],
    containerd_extra_config: [planMember, 'oom_score = 1', 'members', runtime],
    container_runtimes: [planMember, { runsc: { runtime_type: 'io.containerd.runsc.v1' } }, 'members', runtime],
    containerd_default_runtime: [planMember, 'runsc', 'members', runtime],
    node_http_proxy: [planMember, 'http://192.0.2.9:3128', 'members', runtime],
    node_https_proxy: [server, 'http://192.0.2.9:3128', 'members', runtime],
    node_no_proxy: [(vars) => planMember(vars, behindProxy), ['.example.test'], 'members', runtime],
    k3s_server_config: [server, { debug: true }, 'members', runtime],
    k3s_agent_config: [agent, { debug: true }, 'members', runtime],
    kubelet_extra_args: [planMember, { v: 2 }, 'members', restarts('kubelet')],
    kubeadm_kubelet_configuration: [planMember, { maxPods: 200 }, 'members', restarts('kubelet')],
    kubeadm_cluster_configuration: [
      founder,
      { ...made, scheduler: { extraArgs: { v: 2 } } },
      'members',
      restarts('kube-scheduler'),
    ],
    kubeadm_patches: [founder, [], 'members', restarts('etcd')],
    audit_policy: [founder, { rules: [{ level: 'None' }] }, 'members', restarts('kube-apiserver')],
    audit_log_path: [founder, '/var/log/kubernetes/audit/other.log', 'members', restarts('kube-apiserver')],
    oidc: [
      founder,
      { issuer_url: 'https://a.test', client_id: 'a', ca: certificate },
      'members',
      restarts('kube-apiserver'),
    ],
    encryption_secret: [founder, `${'a'.repeat(43)}=`, 'members', (plan) => wholeOf(plan).work.stages.length === 3],
    kube_proxy_configuration: [withProxy, { mode: 'nftables' }, 'proxy', (plan) => wholeOf(plan).work.proxy],
    cni_plugins_version: [founder, '1.8.0', 'members', (plan) => plan.steps.reconfigure.installs_cni],
    hosts_entries: [planMember, { 'a.test': '192.0.2.1' }, 'members', os('hosts')],
    configure_os_extra_packages: [planMember, ['tar', 'hello'], 'members', os('packages')],
    configure_os_extra_modules: [planMember, ['dummy'], 'members', os('modules')],
    configure_os_extra_sysctls: [planMember, { 'vm.swappiness': 1 }, 'members', os('sysctls')],
  };
  const REFUSED: Record<string, [Scene, unknown]> = {
    kubernetes_image_repository: [founder, 'a.test'],
    cluster_name: [founder, 'other'],
    control_plane_endpoint: [founder, 'a.test:6443'],
    pod_subnet: [founder, '10.9.0.0/16'],
    service_subnet: [founder, '10.8.0.0/16'],
    dns_domain: [founder, 'a.test'],
    pod_network: [founder, 'none'],
    etcd_external: [founder, true],
    node_name: [identified({ name: 'first' }), ''],
    node_ip: [identified({ address: '192.0.2.1' }), ''],
  };
  const behindProxy = hostOf('worker', { environment: 'HTTP_PROXY=http://192.0.2.9:3128\n' });

  test('and none does on the clusters as they were recorded', () => {
    expect([founder({}), planMember(), server({})].map((plan) => wholeOf(plan).rows)).toEqual([[], [], []]);
  });

  test.each(Object.entries(APPLIED))('%s, which a step applies', (name, [scene, value, phase, hasWork]) => {
    const beside = name === 'node_no_proxy' ? { node_http_proxy: 'http://192.0.2.9:3128' } : {};
    const plan = scene({ ...beside, [name]: value as Value });
    const { rows, work } = wholeOf(plan);
    expect(rows.map((row) => row.phase)).toContain(phase);
    expect(rows.filter((row) => row.phase === 'refused')).toEqual([]);
    expect([work[phase], hasWork(plan)]).toEqual([true, true]);
    if (name === 'node_no_proxy') expect(Object.values(plan.files()).join()).toContain('.example.test');
  });

  test.each(Object.entries(REFUSED))('%s, which is refused with the way out', (name, [scene, value]) => {
    const plan = scene({ [name]: value as Value });
    const { effect } = TABLE[name] ?? {};
    expect(wholeOf(plan).rows).toContainEqual(
      expect.objectContaining({ setting: name, phase: 'refused', action: `cannot be applied: ${effect?.how}` }),
    );
    expect([...plan.warnings.cluster, ...plan.warnings.node]).not.toEqual([]);
  });

  test('so one cannot be added to the table without a case here', () => {
    // These are walked in etcd/ and upkeep/.
    const apart = { ...etcdSettings.settings, ...ENDPOINT, ...CERTIFICATES, ...BACKUP, ...ADDONS, ...IMAGES };
    const held = Object.entries(TABLE).filter(([name, { observed }]) => observed && !(name in apart));
    // Membership refuses another distribution, and the cluster itself compares a manifest.
    // node_ip6 counts only in a dual-stack cluster, which layout.test.ts has.
    const elsewhere = ['kubernetes_distribution', 'pod_network_manifest', 'node_ip6'];
    expect(held.map(([name]) => name).sort()).toEqual(
      [...Object.keys({ ...APPLIED, ...REFUSED }), ...elsewhere].sort(),
    );
  });

  test.each<[string, Scene, Dict, string]>([
    ["containerd's root on a node in service", planMember, { containerd_root: '/a' }, 'Drain the node first'],
    [
      "etcd's data folder",
      founder,
      { kubeadm_cluster_configuration: { etcd: { local: { extraArgs: { 'data-dir': '/a' } } } } },
      'new cluster',
    ],
    ["CoreDNS's image", founder, { kubeadm_cluster_configuration: { dns: { imageTag: 'v1' } } }, 'at an upgrade'],
    ['the CPU manager', planMember, { kubeadm_kubelet_configuration: { cpuManagerPolicy: 'static' } }, 'add it again'],
    ['a kube-proxy that is not there', founder, { kube_proxy_configuration: { mode: 'ipvs' } }, 'no kube-proxy'],
  ])('%s is refused too', (_, scene, vars, wayOut) => {
    expect(wholeOf(scene(vars)).rows.filter(({ phase }) => phase === 'refused')).toEqual([
      expect.objectContaining({ action: expect.stringContaining(wayOut) }),
    ]);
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
