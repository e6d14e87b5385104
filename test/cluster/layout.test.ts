// Clusters that other tools made, as edits of the recorded ones.
import { describe, expect, test, vi } from 'vitest';
import type { Cluster } from '../../src/cluster/observe/cluster.js';
import type { Host } from '../../src/cluster/observe/host.js';
import { flagsIn } from '../../src/cluster/observe/kubelet.js';
import { entriesUsed } from '../../src/cluster/observe/names.js';
import { merged } from '../../src/cluster/plan/merge.js';
import { roomRefusals } from '../../src/cluster/plan/refusals.js';
import type { Dict } from '../../src/document/value.js';
import { clusterOf, hostOf, onMachine, planFor, planFounder, planNewNode, RECORDED_AT, SETTINGS } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const blank = hostOf('blank');
const worker = hostOf('worker');
const one = clusterOf('one-node');
const two = clusterOf('two-nodes');
const asControlPlane = { controlPlane: ['node1', 'node2'] };
const configured = (cluster: Cluster, more: Dict): Cluster => ({
  ...cluster,
  configuration: merged(cluster.configuration, more),
});
const member = (host: Host, cluster: Cluster = two, vars: Dict = {}) =>
  planFor({ hosts: { node2: host }, cluster, vars: { ...SETTINGS, ...vars } });
const withKubelet = (more: Partial<Host['kubelet']>): Host => ({ ...worker, kubelet: { ...worker.kubelet, ...more } });

describe('the certificate folder', () => {
  const moved = (certificatesDir: string, clientCAFile = `${certificatesDir}/ca.crt`) => {
    const cluster = {
      ...configured(one, { certificatesDir }),
      kubelet: { authentication: { x509: { clientCAFile } } },
    };
    return planNewNode({}, blank, { cluster }).steps.kubeadm;
  };

  test('takes the CA of a node that joins, unless the kubelets look in the usual place', () => {
    expect(moved('/etc/kubernetes/ssl')?.join.caCertPath).toBe('/etc/kubernetes/ssl/ca.crt');
    expect(moved('/srv/pki', '/etc/kubernetes/pki/ca.crt')?.join.caCertPath).toBe('/etc/kubernetes/pki/ca.crt');
  });

  test.each([
    ['/etc/kubernetes/ssl/', '/etc/kubernetes/ssl'],
    ['/etc/ssl', '/etc/kubernetes/pki'],
    ['/etc/kubernetes/', '/etc/kubernetes/pki'],
    ['/etc/kubernetes/../ssl', '/etc/kubernetes/pki'],
  ])('%s has a reset empty %s', (folder, emptied) => {
    expect(moved(folder)?.reset_command).toContain(`--cert-dir=${emptied}`);
  });
});

describe('names that only /etc/hosts knows', () => {
  const hosts =
    '127.0.0.1 localhost lb.test\n192.0.2.1\tapi.test  other.test\n192.0.2.2 hub.test\n192.0.2.9 api.test\n';
  const cluster = clusterOf('one-node', {
    hosts,
    registryNames: 'hub.test\nlocalhost\n',
    kubeconfig: (out) => out.replace('10.77.0.11', 'api.test'),
  });
  const lines = (vars: Dict, host: Host = blank) => planNewNode(vars, host, { cluster }).steps.os.hosts.split('\n');

  test('reach a new node if the cluster uses them, and preflight tries the address', () => {
    expect(lines({}).toSorted()).toEqual(['', '10.77.0.12 node2', '192.0.2.1 api.test', '192.0.2.2 hub.test']);
    expect(planNewNode({}, blank, { cluster }).steps.api_server).toEqual({ host: '192.0.2.1', port: 6443 });
  });

  test('give way to DNS and to hosts_entries', () => {
    expect(lines({ hosts_entries: { 'x.test api.test': '192.0.2.7' } }, { ...blank, resolves: ['hub.test'] })).toEqual([
      '10.77.0.12 node2',
      '192.0.2.7 x.test api.test',
      '',
    ]);
  });

  test('are not counted on where nothing will write them', () => {
    expect(planNewNode({ skip_configure_os: true }, blank, { cluster }).steps.api_server?.host).toBe('api.test');
  });

  test('lead to the control-plane host where it has them for its loopback', () => {
    expect(entriesUsed(hosts, ['lb.test:6443', 'my-hub.test/x'], '192.0.2.5')).toEqual({ 'lb.test': '192.0.2.5' });
  });
});

describe('an API server at the loopback', () => {
  const at = (join: string, proxy: string, cluster: Cluster = one): Cluster => ({
    ...cluster,
    servers: { join, proxy },
  });
  const relay = (cluster: Cluster, more: object = {}, vars: Dict = {}) =>
    planNewNode(vars, blank, { cluster, ...more }).steps.relay;

  test('is seen in cluster-info', () => {
    expect(
      clusterOf('one-node', { clusterInfo: '- cluster:\n    server: https://localhost:6443\n' }).servers.join,
    ).toBe('localhost:6443');
  });

  test('gives a new worker a relay to every API server', () => {
    const planes = { ...two, nodes: two.nodes.map((node) => ({ ...node, control_plane: true })) };
    const nothing = { rc: 0, out: '', err: '' };
    const node3 = { ...blank, upkeep: { endpointPaths: nothing, endpointTexts: nothing } };
    const plan = planFor({ hosts: { node3 }, cluster: at('localhost:6443', '127.0.0.1:6443', planes) });
    expect(plan.steps.endpoint.following.packages).toEqual(['haproxy']);
    expect(plan.render('endpoint', 'api-relay.cfg.hbs').match(/(bind|server api\d) \S+/g)).toEqual([
      'bind 127.0.0.1:6443',
      'server api0 10.77.0.11:6443',
      'server api1 10.77.0.12:6443',
    ]);
  });

  test('needs none elsewhere', () => {
    const kubespray = at('10.77.0.11:6443', '127.0.0.1:6443');
    expect(relay(kubespray)).not.toBeNull();
    expect([relay(one), relay(kubespray, asControlPlane), relay(kubespray, {}, { api_relay: false })]).toEqual([
      null,
      null,
      null,
    ]);
    expect(relay(at('', '127.0.0.1:8383'), asControlPlane)?.listen).toEqual(['127.0.0.1:8383']);
  });

  test("leaves a member's own balancer alone, and keeps tsplay's in step", () => {
    const cluster = at('', '127.0.0.1:6443', two);
    expect(member(worker, cluster).steps.relay).toBeNull();
    expect(member({ ...worker, apiRelay: 'old' }, cluster).steps.relay?.servers).toEqual(['10.77.0.11:6443']);
  });

  test('is refused if the port is taken, or wanted by the API server of the host itself', () => {
    const cluster = at('localhost:6443', '');
    const { situation } = planNewNode({}, blank, { cluster });
    expect(roomRefusals(situation, { listening: [6443], freeMegabytes: new Map() }, true)).toMatchObject([
      { message: expect.stringContaining('api_relay') },
    ]);
    expect(planNewNode({}, blank, { cluster, ...asControlPlane }).refusals).toEqual([
      expect.stringContaining("the cluster's endpoint is localhost:6443"),
    ]);
  });
});

describe('dual stack', () => {
  const subnets = { networking: { podSubnet: '10.244.0.0/16,fd00:244::/56' } };
  const cluster = configured(one, subnets);
  const having = (more: string[], machine: object = {}) =>
    onMachine(blank, { addresses: ['10.77.0.12', 'fe80::1', ...more], ...machine });
  const nodeIp = ({ steps }: ReturnType<typeof planFor>) =>
    /"node-ip","value":"([^"]*)"/.exec(JSON.stringify(steps.kubeadm?.join))?.[1];

  test.each<[string, Dict, Host, string]>([
    ['the only one', {}, having(['fd77::12']), ',fd77::12'],
    ["the default route's", {}, having(['fd77::12', 'fd77::99'], { defaultAddress6: 'fd77::99' }), ',fd77::99'],
    ['the declared one', { node_ip6: 'FD77:0::12' }, having(['fd77::12', 'fd77::99']), ',fd77::12'],
    ['none of several', {}, having(['fd77::12', 'fd77::99']), ''],
    ['no link-local one', {}, having([], { defaultAddress6: 'fe80::1' }), ''],
  ])('takes %s as the second address', (_, vars, host, second) => {
    const plan = planNewNode(vars, host, { cluster });
    expect([nodeIp(plan), plan.refusals]).toEqual([`10.77.0.12${second}`, []]);
    expect(plan.warnings.node.some((text) => text.includes('set node_ip6'))).toBe(second === '');
  });

  test('refuses an address that the host lacks, and says when one is not used', () => {
    const vars = { node_ip6: 'fd77::12' };
    expect(planNewNode(vars, having([]), { cluster }).refusals).toEqual([
      expect.stringMatching(/^node_ip6 is fd77::12/),
    ]);
    const single = planNewNode(vars, having(['fd77::12']));
    expect([nodeIp(single), single.warnings.node]).toEqual([
      '10.77.0.12',
      expect.arrayContaining([expect.stringContaining('node_ip6 is not used')]),
    ]);
    expect(member(worker, configured(two, subnets), vars).differences).toMatchObject([{ setting: 'node_ip6' }]);
  });

  test('turns on forwarding after it has secured the routes that routers advertise', () => {
    const names = (more: object) =>
      Object.keys(planNewNode({}, having([], { advertised: ['eth0.7'] }), more).steps.os.sysctls).filter((name) =>
        name.startsWith('net.ipv6'),
      );
    expect(names({ cluster })).toEqual(['net.ipv6.conf.eth0/7.accept_ra', 'net.ipv6.conf.all.forwarding']);
    expect(names({})).toEqual([]);
  });

  test('holds for a new cluster of k3s too', () => {
    const hosts = { node2: onMachine(hostOf('blank-k3s'), { addresses: ['10.77.0.12', 'fd77::12'] }) };
    const vars = { kubernetes_distribution: 'k3s', pod_subnet: subnets.networking.podSubnet };
    expect(planFounder(vars, { hosts }).steps.k3s?.config['node-ip']).toBe('10.77.0.12,fd77::12');
  });
});

describe('a member that is not Ready', () => {
  const unready = (cluster: Cluster, names: string[]): Cluster => ({
    ...cluster,
    nodes: cluster.nodes.map((node) => ({ ...node, ready: !names.includes(node.name) })),
  });
  const cluster = unready(two, ['node2']);
  const old = { joinedAt: 1 };

  test.each<[string, Partial<Host['kubelet']>, number]>([
    ['nothing is being done about it', old, 10],
    ['its kubelet keeps ending', { ...old, flags: null, failing: true }, 10],
    ['its kubelet is about to be started', { ...old, flags: null }, 300],
    ['it has only just joined', { joinedAt: worker.machine.clock.read - 20 }, 300],
  ])('is reported, and waited for as fits if %s', (_, kubelet, wait) => {
    const { steps, warnings } = member(withKubelet(kubelet), cluster);
    expect([steps.readiness, warnings.node[0]]).toEqual([
      { sick: true, stops_rollout: false, wait },
      expect.stringContaining('not Ready'),
    ]);
  });

  test('is waited for in full while the cluster awaits its pod network', () => {
    const plan = member(withKubelet(old), unready(two, ['node1', 'node2']), { cluster_must_exist: false });
    expect(plan.steps.readiness.wait).toBe(300);
  });

  test('still stops an upgrade for all if it has a problem', () => {
    const vars = { prepare_upgrade: true, kubernetes_version: '1.35.0' };
    expect(member(worker, cluster, vars).steps.readiness.sick).toBe(false);
  });
});

describe("a member's programs", () => {
  const vars = { kubernetes_binaries_install: true };

  test('are replaced where they are, and its unit stays', () => {
    const host = hostOf('worker', {
      kubeletFlags: (out) => out.replace('/usr/local/bin/', '/usr/bin/'),
      kubeletTools: '/usr/bin/kubeadm\n',
    });
    expect(member(host, two, vars).steps.kubeadm).toMatchObject({
      programs: { kubelet: '/usr/bin/kubelet', kubeadm: '/usr/bin/kubeadm', kubectl: '/usr/local/bin/kubectl' },
      writes_unit: false,
    });
  });

  test('are found in the unit if the kubelet is stopped', () => {
    const kubelet = 'MainPID=0\nExecStart={ path=/opt/bin/kubelet ; argv[]=/opt/bin/kubelet $A ; pid=0 }\n';
    expect(hostOf('worker', { kubelet, kubeletFlags: { rc: 1, out: '' } }).kubelet.program).toBe('/opt/bin/kubelet');
  });

  test('are not guessed at behind a shell', () => {
    const host = withKubelet({ program: '/bin/sh' });
    expect(member(host, two, vars).refusals).toEqual([expect.stringContaining('runs /bin/sh')]);
    expect(member(host).refusals).toEqual([]);
  });
});

test('flags are read in each form', () => {
  expect(flagsIn(['kubelet', '--a', '--b', 'x', '--c=1', '--c=2=3', '--d=', '-v', '--e'])).toEqual({
    a: 'true',
    b: 'x',
    c: '2=3',
    d: '',
    e: 'true',
  });
});
