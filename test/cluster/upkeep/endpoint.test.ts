import { describe, expect, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import type { Cluster } from '../../../src/cluster/observe/cluster.js';
import type { Host } from '../../../src/cluster/observe/host.js';
import type { NodeRecord } from '../../../src/cluster/observe/nodes.js';
import { proxyVariables } from '../../../src/cluster/plan/proxy.js';
import { roomRefusals } from '../../../src/cluster/plan/refusals.js';
import { followersOf, planRemoval, strayTargets } from '../../../src/cluster/plan/removal.js';
import { rowsOf } from '../../../src/cluster/reconfigure/rows.js';
import { OWN_ENDPOINT } from '../../../src/cluster/upkeep/endpoint/address.js';
import { endpointRows } from '../../../src/cluster/upkeep/endpoint/plan.js';
import type { Dict } from '../../../src/document/value.js';
import { tsplay, workspace } from '../../support/cli.js';
import { created, planCreated } from '../created.js';
import { clusterOf, hostOf, planFor, planFounder, RECORDED_AT, type Scene } from '../situation.js';

vi.setSystemTime(RECORDED_AT);

const VIP = '10.77.0.100';
const PLANES = ['node1', 'node2', 'node3'];
const addressOf = (name: string): string => `10.77.0.1${name.at(-1)}`;
const macOf = (name: string): string => `52:54:00:77:00:0${name.at(-1)}`;
const said = (out = '') => ({ rc: 0, out, err: '' });

function clusterWith(planes: string[], more: Dict = {}): Cluster {
  const nodes = [...planes, 'node4'].map((name) => ({
    ...(created.nodes[0] as NodeRecord),
    ...{ name, addresses: [addressOf(name)], control_plane: name !== 'node4' },
  }));
  const apiServer = { certSANs: [VIP], extraArgs: [{ name: 'permit-port-sharing', value: 'true' }] };
  return {
    ...created,
    nodes,
    configuration: { ...created.configuration, controlPlaneEndpoint: OWN_ENDPOINT, apiServer, ...more },
    servers: { join: OWN_ENDPOINT, proxy: OWN_ENDPOINT },
  };
}

interface State {
  relay?: string;
  vip?: string;
  /** What the relay has loaded, if that is not its file. */
  loaded?: string | null;
  stopped?: string;
  lacks?: string;
  holds?: string;
  neighbour?: string;
  more?: Host['upkeep'];
}

/** A host whose answers have the form that the lab's guests give. */
function hostWith(name: string, state: State = {}, base: Host = hostOf('founder')): Host {
  const { relay, vip, stopped, lacks = '?', holds, neighbour, loaded = relay } = state;
  const units = (unit: string): string[] =>
    ['', 'multi-user.target.wants/'].map((folder) => `/etc/systemd/system/${folder}${unit}.service`);
  const paths = [
    '/usr/bin/curl',
    ...(relay ? ['/usr/sbin/haproxy', ...units('tsplay-api-relay')] : []),
    ...(vip ? ['/usr/sbin/keepalived', '/usr/local/sbin/tsplay-api-ready', ...units('tsplay-vip')] : []),
  ];
  const texts = Object.entries({
    '/etc/tsplay-vip.conf': vip,
    '/run/tsplay-vip/loaded': stopped !== 'tsplay-vip' && vip,
    '/run/tsplay-api-relay/loaded': stopped !== 'tsplay-api-relay' && loaded,
  }).flatMap(([path, text]) => (text ? text.split('\n').map((line) => `${path}:${line}\n`) : []));
  const link = (subnet: string): string =>
    `3: eth1    inet ${subnet} scope global eth1\\       valid_lft forever preferred_lft forever\n`;
  const isMember = base.signsInAs !== null;
  return {
    ...base,
    signsInAs: isMember ? name : null,
    machine: { ...base.machine, addresses: [addressOf(name)] },
    apiRelay: relay ?? null,
    running: { ...base.running, stoppedServices: stopped === 'tsplay-api-relay' ? [stopped] : [] },
    upkeep: {
      endpointPaths: said(paths.filter((path) => !path.includes(lacks)).join('\n')),
      endpointTexts: said(texts.join('')),
      vipAddresses: said(link(`${addressOf(name)}/24`) + (holds ? link(`${holds}/32`) : '')),
      vipLinks: said(`${macOf(name)}\n00:00:00:00:00:00\n`),
      vipNeighbour: said(neighbour),
      ...state.more,
    },
  };
}

const blank = (name: string, state: State = {}): Host => hostWith(name, state, hostOf('blank'));

/** The plan for the first of `hosts`. The other members of `planes` are in the run, with nothing of the endpoint. */
function planOf(hosts: Record<string, Host>, vars: Dict = {}, planes = PLANES, more: Partial<Scene> = {}) {
  const others = Object.fromEntries(planes.filter((name) => !hosts[name]).map((name) => [name, hostWith(name)]));
  const plan = planCreated(
    { control_plane_endpoint: '', control_plane_vip: VIP, prepare_apply: true, ...vars },
    { hosts: { ...hosts, ...others }, cluster: clusterWith(planes), controlPlane: planes, ...more },
  );
  const rows = endpointRows(plan.situation).map(
    ({ component, key, running, declared, phase }) => `${phase}: ${component} ${key}: ${running} -> ${declared}`,
  );
  return { ...plan, rows, ...plan.steps.endpoint };
}

/** The files that the role writes. */
function written(name: string, planes = PLANES, vars: Dict = {}): State {
  const { render, declared } = planOf({ [name]: hostWith(name) }, vars, planes);
  return {
    ...(declared.relay && { relay: render('endpoint', 'api-relay.cfg.hbs') }),
    ...(declared.vip && { vip: render('endpoint', 'vip.conf.hbs', { endpoint_work: declared }) }),
  };
}

const [first, worker] = [written('node1'), written('node4')];
const servers = (...names: string[]): string => names.map((name) => `${addressOf(name)}:6443`).join(', ');

describe('a new cluster', () => {
  const founding = (vars: Dict = {}, more: Partial<Scene> = {}) => {
    const plan = planFounder(vars, { hosts: { node2: blank('node2') }, ...more });
    const [init, cluster] = parseAllDocuments(plan.render('kubernetes', 'kubeadm/init.yaml.hbs')).map((each) =>
      each.toJS(),
    );
    return { ...plan, init, cluster };
  };

  test('of one host has an endpoint, and installs nothing for it', () => {
    const { cluster, steps, refusals } = founding();
    expect(cluster.controlPlaneEndpoint).toBe(OWN_ENDPOINT);
    expect([refusals, steps.relay, steps.endpoint.following.due]).toEqual([[], null, false]);
    expect(steps.os.packages).not.toContain('haproxy');
  });

  test('of several has the relay and the address before kubeadm runs', () => {
    const hosts = { node2: blank('node2'), node3: blank('node3') };
    const { init, cluster, steps, refusals } = founding(
      { control_plane_vip: VIP },
      { hosts, controlPlane: ['node2', 'node3'] },
    );
    expect(refusals).toEqual([]);
    expect(steps.relay).toEqual({ listen: [OWN_ENDPOINT], servers: ['10.77.0.12:6443', '10.77.0.13:6443'] });
    expect(steps.endpoint.following.vip).toMatchObject({ interface: 'eth1', peers: ['10.77.0.13'] });
    expect(init.nodeRegistration.ignorePreflightErrors).toEqual(['Port-6443']);
    expect(cluster.apiServer).toEqual({ certSANs: [VIP], extraArgs: [{ name: 'permit-port-sharing', value: 'true' }] });
  });

  test('with an endpoint of its own gets neither a relay nor a flag', () => {
    const { cluster, steps } = founding(
      { control_plane_endpoint: 'api.test:6443' },
      { controlPlane: ['node2', 'node3'] },
    );
    expect([cluster.controlPlaneEndpoint, cluster.apiServer, steps.relay]).toEqual(['api.test:6443', undefined, null]);
  });

  test("without a relay takes its one host's address", () => {
    expect(founding({ api_relay: false }).cluster.controlPlaneEndpoint).toBe('10.77.0.12:6443');
  });

  test('needs the relay on one host if its API server is bound to one address', () => {
    const apiServer = { extraArgs: { 'bind-address': '10.77.0.12' } };
    expect(founding({ kubeadm_cluster_configuration: { apiServer } }).steps.relay).not.toBeNull();
  });

  test.each<[Dict, string]>([
    [{ apiServer: { extraArgs: { 'permit-port-sharing': false } } }, 'needs --permit-port-sharing=true'],
    [{ featureGates: { RootlessControlPlane: true } }, 'only root may'],
  ])('refuses %o, with which an API server would not start', (kubeadm_cluster_configuration, message) => {
    expect(founding({ kubeadm_cluster_configuration }).refusals).toEqual([expect.stringContaining(message)]);
  });

  test('gives containerd the same proxy before and after', () => {
    const vars = { node_https_proxy: 'http://proxy.test:3128', pod_subnet: '10.200.0.0/16' };
    const after = planFounder(vars, { hosts: { node2: blank('node2') }, cluster: clusterWith(['node1']) });
    expect(proxyVariables(after.situation)).toEqual(proxyVariables(founding(vars).situation));
  });
});

describe('a host that joins', () => {
  const growing = { controlPlane: ['node1', 'node2'] };
  const joining = (state: State = {}, vars: Dict = {}, holder: State = written('node1', ['node1'])) =>
    planOf({ node2: blank('node2', state), node1: hostWith('node1', holder) }, vars, ['node1'], growing);

  test('finds the cluster through its own relay, and first tries an API server itself', () => {
    const { render, steps, refusals } = joining();
    const config = parse(render('kubernetes', 'kubeadm/join.yaml.hbs', { kubeadm_token: { stdout: 'a.b' } }));
    expect(config.discovery.bootstrapToken.apiServerEndpoint).toBe(OWN_ENDPOINT);
    expect([refusals, steps.api_server]).toEqual([[], { host: '10.77.0.11', port: 6443 }]);
  });

  test('is in the lists of the members before it starts', () => {
    const hosts = { node1: hostWith('node1', written('node1', ['node1'])), node2: blank('node2') };
    const { rows, following } = planOf(hosts, {}, ['node1'], growing);
    expect(rows).toEqual([
      `endpoint: relay servers: null -> ${servers('node1', 'node2')}`,
      `endpoint: vip peers: ${VIP} -> 10.77.0.12`,
    ]);
    expect(following).toMatchObject({ relay: 'haproxy', packages: ['haproxy'], vip: { peers: ['10.77.0.12'] } });
  });

  test("takes the port of a relay that a cut-off run left for its own, and no other's", () => {
    const busy = (state: State) =>
      roomRefusals(joining(state).situation, { listening: [6443], freeMegabytes: new Map(), firewalls: [] }, true);
    expect([busy({ relay: first.relay }).length, busy({}).length]).toEqual([0, 1]);
  });

  test("accepts the address in the cluster's own hands", () => {
    const neighbour = `${VIP} dev eth1 lladdr ${macOf('node1')} REACHABLE\n`;
    expect(joining({ neighbour }).refusals).toEqual([]);
    expect(joining({ neighbour }, {}, {}).refusals).toEqual([expect.stringContaining('is in use')]);
  });

  test('needs the holder in the run, or both would take the address', () => {
    const alone = { ...growing, hosts: { node2: blank('node2') } };
    expect(planOf({}, {}, ['node1'], alone).refusals).toEqual([expect.stringContaining('add node1 to --limit')]);
  });

  test('is refused if tsplay may not install what it lacks', () => {
    expect(joining({}, { skip_configure_os: true }).refusals).toEqual([
      expect.stringContaining('needs haproxy and keepalived'),
    ]);
  });

  test('is told what its firewall must let in', () => {
    const { cautions } = joining({ more: { ufw: said('Status: active\n') } });
    expect(cautions).toEqual([
      expect.stringContaining('does not tell the relay on node4'),
      expect.stringContaining('ufw allow from 10.77.0.11 to 10.77.0.12'),
    ]);
  });

  test('names the nodes outside the run, whose relays will not know it', () => {
    expect(joining().cautions).toEqual([expect.stringContaining('does not tell the relay on node4 of node2')]);
    const hosts = { node2: blank('node2'), node4: hostWith('node4', worker) };
    expect(planOf(hosts, {}, ['node1'], growing).cautions).toEqual([]);
  });
});

describe('a worker of one control-plane host', () => {
  const alone = ['node1'];
  const joining = planOf({ node4: blank('node4') }, { skip_configure_os: true }, alone, {
    cluster: { ...clusterWith(alone), nodes: clusterWith(alone).nodes.slice(0, 1) },
  });
  const plain = { relay: joining.render('endpoint', 'api-relay-plain.cfg.hbs'), lacks: 'haproxy' };

  test('joins with no package', () => {
    expect([joining.refusals, joining.following]).toMatchObject([[], { relay: 'plain', packages: [] }]);
    expect(planOf({ node4: hostWith('node4', plain) }, {}, alone).declared.due).toBe(false);
  });

  test('gets HAProxy when the control plane grows', () => {
    const { rows, following } = planOf({ node4: hostWith('node4', plain) });
    expect(rows).toEqual([`endpoint: relay servers: ${servers('node1')} -> ${servers(...PLANES)}`]);
    expect(following).toMatchObject({ relay: 'haproxy', packages: ['haproxy'] });
  });

  test('keeps HAProxy when it shrinks', () => {
    expect(planOf({ node4: hostWith('node4', worker) }, {}, alone).following.relay).toBe('haproxy');
  });
});

describe('a member', () => {
  const member = (state: State, vars: Dict = {}, planes = PLANES, more: Partial<Scene> = {}) =>
    planOf({ node1: hostWith('node1', state) }, vars, planes, more);

  test('with the files that the role writes has nothing to do', () => {
    for (const plan of [member(first), planOf({ node4: hostWith('node4', worker) })])
      expect([plan.rows, plan.refusals, plan.declared.due, plan.following.due]).toEqual([[], [], false, false]);
    expect(worker.vip).toBeUndefined();
  });

  test('follows a control plane that has shrunk, in any playbook', () => {
    const planes = ['node1', 'node3'];
    expect(member(first, {}, planes).rows).toEqual([
      `endpoint: relay servers: ${servers(...PLANES)} -> ${servers(...planes)}`,
      'endpoint: vip peers: 10.77.0.12, 10.77.0.13 -> 10.77.0.13',
    ]);
    const removal = member(first, { prepare_apply: false, prepare_members_only: true, control_plane_vip: '' }, planes);
    expect(removal.following).toMatchObject({
      relay: 'haproxy',
      removes: [],
      vip: { address: VIP, peers: ['10.77.0.13'] },
    });
  });

  test.each<[string, State, Dict, string, object]>([
    ['added', { relay: first.relay }, {}, `vip address: null -> ${VIP}`, { packages: ['keepalived'] }],
    [
      'changed',
      first,
      { control_plane_vip: '10.77.0.99' },
      `vip address: ${VIP} -> 10.77.0.99`,
      { vip: { address: '10.77.0.99' } },
    ],
    [
      'taken out',
      first,
      { control_plane_vip: '' },
      `vip address: ${VIP} -> null`,
      { vip: null, removes: ['tsplay-vip'] },
    ],
    [
      'stopped',
      { ...first, stopped: 'tsplay-vip' },
      {},
      'vip tsplay-vip: stopped -> running',
      { vip: { address: VIP } },
    ],
    [
      'uninstalled',
      { ...first, lacks: 'keepalived' },
      {},
      'vip tsplay-vip: incomplete -> installed',
      { packages: ['keepalived'] },
    ],
    [
      'disabled',
      { ...first, lacks: 'wants/tsplay-api' },
      {},
      'relay tsplay-api-relay at boot: disabled -> enabled',
      { relay: 'haproxy' },
    ],
    [
      'not reloaded',
      { ...first, loaded: `${first.relay}# old\n` },
      {},
      'relay the config of tsplay-api-relay: changed since it was loaded -> as declared',
      { relay: 'haproxy' },
    ],
    [
      'without a relay',
      first,
      { api_relay: false },
      'relay tsplay-api-relay: installed -> null',
      { removes: ['tsplay-api-relay'] },
    ],
  ])('%s: the plan sees it, and a step closes it', (_, state, vars, row, work) => {
    const { rows, declared, refusals } = member(state, vars);
    expect([rows, refusals]).toEqual([[`endpoint: ${row}`], []]);
    expect(declared).toMatchObject({ due: true, ...work });
  });

  test('has its stopped relay listed once, and started', () => {
    const plan = member({ ...first, stopped: 'tsplay-api-relay' });
    const rows = rowsOf(plan, plan.changes()).filter(({ key }) => key.includes('relay'));
    expect([rows.map(({ running }) => running), plan.following.relay]).toEqual([['stopped'], 'haproxy']);
  });

  test('gets a new address from apply alone, with a certificate that names it', () => {
    const vars = { control_plane_vip: '10.77.0.99', prepare_apply: false };
    for (const state of [first, { relay: first.relay }]) {
      const { following, rows, differences } = member(state, vars);
      expect([following.due, rows.length]).toEqual([false, 1]);
      expect(differences).toContainEqual(
        expect.objectContaining({
          setting: 'control_plane_vip',
          component: 'kube-apiserver',
          key: 'certSANs.10.77.0.99',
        }),
      );
    }
  });

  test.each(['', '10.77.0.99'])("keeps an address that is the cluster's endpoint, though %j is declared", (address) => {
    const cluster = clusterWith(PLANES, { controlPlaneEndpoint: `${VIP}:6443` });
    const servers = { join: `${VIP}:6443`, proxy: '' };
    const { rows, declared } = member({ vip: first.vip }, { control_plane_vip: address }, PLANES, {
      cluster: { ...cluster, servers },
    });
    expect([rows, declared.due]).toEqual([[expect.stringMatching(/^refused: vip address/)], false]);
  });

  test('as a worker keeps a relay that its kubelet uses', () => {
    const without = (state: State) => planOf({ node4: hostWith('node4', state) }, { api_relay: false });
    expect([without(worker).rows, without(worker).declared.due]).toEqual([[expect.stringMatching(/^refused/)], false]);
    expect(without({ ...worker, stopped: 'tsplay-api-relay' }).declared.removes).toEqual(['tsplay-api-relay']);
  });

  test('leaves a running relay with the right servers as it is, though it kept no copy', () => {
    const relay =
      'listen api\n  bind 127.0.0.1:6443\n  server api0 10.77.0.11:6443 check on-marked-down shutdown-sessions\n';
    const cluster = {
      ...clusterWith(['node1'], { controlPlaneEndpoint: '' }),
      servers: { join: '', proxy: 'localhost:6443' },
    };
    const plan = planOf({ node4: hostWith('node4', { relay, loaded: null }) }, {}, ['node1'], { cluster });
    expect([plan.steps.relay?.listen, plan.rows, plan.declared.due]).toEqual([['127.0.0.1:6443'], [], false]);
  });

  test('says so if another holds the address too', () => {
    const node2 = (holds?: string) => hostWith('node2', { ...written('node2'), holds });
    const cautions = (holds?: string) =>
      planOf({ node1: hostWith('node1', { ...first, holds: VIP }), node2: node2(holds) }).cautions;
    expect([cautions(), cautions(VIP)]).toEqual([[], [expect.stringContaining('node1 and node2 hold')]]);
  });

  test.each<[string, State, string]>([
    [VIP, { neighbour: `${VIP} dev eth1 lladdr 02:00:00:00:00:09 REACHABLE\n` }, 'MAC address 02:00:00:00:00:09'],
    [VIP, { holds: VIP }, 'in use by node1 itself'],
    ['10.77.0.14', {}, 'in use by the node node4'],
    ['10.78.0.100', {}, 'in the subnet of node1 (10.77.0.11/24)'],
    ['10.77.0.255', {}, 'in the subnet of node1'],
  ])('refuses %s with %o', (control_plane_vip, state, message) => {
    expect(member(state, { control_plane_vip }).refusals).toEqual([expect.stringContaining(message)]);
  });

  test.each([`${VIP} dev eth1 FAILED \n`, `${VIP} dev eth1 lladdr 02:00:00:00:00:09 FAILED \n`])(
    'takes %j for a free address',
    (neighbour) => expect(member({ neighbour }).refusals).toEqual([]),
  );

  test('does not take a failed look for a free address', () => {
    const more = { vipNeighbour: { rc: 1, out: '', err: 'bash is not installed' } };
    expect(() => member({ more })).toThrow('could not read who has control_plane_vip');
  });
});

test('a cluster is reached from outside at its virtual address, or else at a host', () => {
  const kubeconfig = (out: string) => out.replace('10.77.0.11:6443', OWN_ENDPOINT);
  const entry = { setting: 'control_plane_vip', path: ['apiServer', 'certSANs', VIP], value: true, before: null };
  const settings = JSON.stringify({ items: [{ data: { applied: JSON.stringify({ version: 1, cluster: [entry] }) } }] });
  expect(clusterOf('created-cluster', { kubeconfig }).endpoint).toBe('10.77.0.11:6443');
  expect(clusterOf('created-cluster', { kubeconfig, settings }).endpoint).toBe(`${VIP}:6443`);
});

test('a cluster with an endpoint of its own has nothing to do', () => {
  const { steps, situation } = planFor({ hosts: { node1: hostWith('node1') }, cluster: created });
  expect([steps.relay, steps.endpoint.declared.due, endpointRows(situation)]).toEqual([null, false, []]);
});

describe('a removal', () => {
  const cluster = { ...clusterWith(PLANES), delegate: 'node2' };
  const all = [...PLANES, 'node4'];
  const target = (name: string) => [
    { node: cluster.nodes.find((node) => node.name === name) as NodeRecord, host: name },
  ];

  test('goes on to the hosts that list the node', () => {
    const elsewhere = { ...cluster, servers: created.servers };
    const followers = (of: Cluster, name: string, hasVip: boolean) =>
      followersOf(of, target(name), { all, controlPlane: PLANES, hasVip });
    expect(followers(cluster, 'node1', false)).toEqual(['node2', 'node3', 'node4']);
    expect(followers(elsewhere, 'node1', true)).toEqual(['node2', 'node3']);
    expect([followers(elsewhere, 'node1', false), followers(cluster, 'node4', true)]).toEqual([[], []]);
  });

  test('takes a dead member out of etcd though its Node has been deleted, and no live one', () => {
    const left = { ...cluster, nodes: cluster.nodes.slice(1) };
    const remove = (healthy: boolean) => {
      const voters = PLANES.map((name) => ({ name, id: name, learner: false, healthy: healthy || name !== 'node1' }));
      const targets = strayTargets(['First'], [{ host: 'First', name: 'node1' }], voters, left.nodes);
      return planRemoval({ names: ['First'], cluster: left, targets, voters, reached: new Map(), skipReset: false });
    };
    expect(remove(false)).toMatchObject({
      refusals: [],
      removals: [{ name: 'node1', drains: false, reset: false, etcd_member: { id: 'node1' } }],
    });
    expect(remove(true).refusals).toEqual([expect.stringContaining('is not in the cluster')]);
  });
});

test.each([
  ['control_plane_vip: 192.0.2.10/24', 'no port or prefix length'],
  ['control_plane_vip: 127.0.0.9', "a host's IP address"],
  ['control_plane_vip: 192.0.2.10, kubernetes_distribution: k3s', 'has no effect under k3s'],
])('{%s} is refused before any connection', async (vars, message) => {
  const cwd = workspace({ 'inventory.yaml': `kube_control_plane:\n  hosts: { 192.0.2.11: }\n  vars: { ${vars} }\n` });
  const { code, stderr } = await tsplay(['run', 'playbooks/add-node.yaml', '-i', 'inventory.yaml', '--syntax-check'], {
    cwd,
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`inventory.yaml:3:.*${message}`, 's'))]);
});
