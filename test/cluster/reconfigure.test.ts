// What apply finds on a member, and the files that its turn then writes.
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { HOST_PATHS } from '../../src/cluster/host-paths.js';
import { notReadyBecause } from '../../src/cluster/modules/kubelet-wait.js';
import { appliedText, readApplied } from '../../src/cluster/observe/applied.js';
import { canSpare } from '../../src/cluster/plan/quorum.js';
import { changesOf } from '../../src/cluster/reconfigure/changes.js';
import { clusterLeaves } from '../../src/cluster/reconfigure/declared.js';
import { readUnit } from '../../src/cluster/reconfigure/environment.js';
import { keyed, unkeyed } from '../../src/cluster/reconfigure/keyed.js';
import { holderOf, nextManifest } from '../../src/cluster/reconfigure/manifest.js';
import { rowsOf } from '../../src/cluster/reconfigure/rows.js';
import { planShared } from '../../src/cluster/reconfigure/shared.js';
import { planWhole } from '../../src/cluster/reconfigure/whole.js';
import type { Dict } from '../../src/document/value.js';
import { createdClusterVars } from '../lab/created-cluster.js';
import { created, planCreated } from './created.js';
import { clusterOf, hostOf, planFor, planFounder, planMember, planNewNode, RECORDED_AT } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const worker = hostOf('worker');
const founderHost = hostOf('founder');
const founder = (vars: Dict = {}, node1 = founderHost, cluster = created) =>
  planCreated(vars, { hosts: { node1 }, cluster });

const running = (host, part: object) => ({ ...host, running: { ...host.running, ...part } });
const withKubelet = (part: object, more: object = {}) => ({
  ...worker,
  kubelet: { ...worker.kubelet, ...part },
  ...more,
});
const withOs = (part: object, host = worker) => running(host, { os: { ...host.running.os, ...part } });
const said = ({ differences }) =>
  differences.map(
    ({ key, running, declared, refusal }) => `${key}: ${running} -> ${declared}${refusal ? ` (${refusal})` : ''}`,
  );
const entry = (path: string[], value, before) => ({ setting: 'kubeadm_kubelet_configuration', path, value, before });

describe("a kubelet's config", () => {
  const config = { maxPods: 50, syncFrequency: '1m30s', cgroupDriver: 'systemd' };
  const on = (kubeadm_kubelet_configuration: Dict, host = withKubelet({ config })) =>
    said(planMember({ kubeadm_kubelet_configuration }, host));

  test('agrees if Kubernetes only spells it another way, leaves it out, or has it by default', () => {
    expect(on({ maxPods: 50, syncFrequency: '90s', readOnlyPort: 0, tlsCipherSuites: [], failSwapOn: true })).toEqual(
      [],
    );
  });

  test('is judged by a flag or a drop-in that overrides the file', () => {
    expect(on({ maxPods: 50 }, withKubelet({ config, flags: { 'max-pods': '7' } }))).toEqual([
      expect.stringMatching(/^maxPods: 7 -> 50 .*--max-pods overrides/),
    ]);
    expect(on({ maxPods: 7 }, withKubelet({ config, flags: { 'max-pods': '7' } }))).toEqual([]);
    const dropIns = new Map([['/d/9.conf', { maxPods: 9 }]]);
    const host = running(withKubelet({ config }), { kubelet: { ...worker.running.kubelet, dropIns } });
    expect(on({ maxPods: 50 }, host)).toEqual([expect.stringMatching(/^maxPods: 9 -> 50 .*9.conf overrides/)]);
  });

  test('does not count if the file is newer than the process', () => {
    const host = running(withKubelet({ config }), { kubelet: { ...worker.running.kubelet, edited: ['/c.yaml'] } });
    expect([on({ maxPods: 50 }, host), on({}, host)]).toEqual([
      ['/c.yaml: changed since the kubelet started -> loaded'],
      [],
    ]);
  });

  test.each([
    ['gets its earlier value', [entry(['maxPods'], 50, 30)], ['maxPods: 50 -> 30']],
    ['gets the default if it had none', [entry(['maxPods'], 50, null)], ['maxPods: 50 -> 110']],
    ['stays if it was never ours', [], []],
    ['stays if someone has changed it since', [entry(['maxPods'], 60, null)], []],
  ])('key that is not declared %s', (_, kubelet, expected) => {
    expect(on({}, withKubelet({ config }, { applied: { kubelet } }))).toEqual(expected);
  });
});

describe('the OS', () => {
  const sysctls = (changes: Record<string, string>) => ({
    sysctls: new Map([...worker.running.os.sysctls, ...Object.entries(changes)]),
  });
  const BRIDGE = 'net.bridge.bridge-nf-call-iptables';

  test("of a host that others set up must forward, but may do without a bridge's filters", () => {
    const host = withOs({
      ...sysctls({ [BRIDGE]: '0', 'net.ipv4.ip_forward': '0' }),
      bootModules: [],
      bootSysctls: new Map(),
    });
    expect(said(planMember({}, host))).toEqual(['net.ipv4.ip_forward: 0 -> 1']);
    expect(said(planMember({}, withOs(sysctls({ [BRIDGE]: '0' }))))).toEqual([`${BRIDGE}: 0 -> 1`]);
    expect(said(planMember({ skip_configure_os: true }, host))).toEqual([]);
  });

  test('has a sysctl as declared, however the kernel spaces it', () => {
    const value = worker.running.os.sysctls.get('net.ipv4.tcp_rmem')?.replaceAll(' ', '   ') ?? '';
    expect(said(planMember({ configure_os_extra_sysctls: { 'net.ipv4.tcp_rmem': value, 'no.such.key': 1 } }))).toEqual([
      'no.such.key: null -> 1',
    ]);
  });

  test('may have swap if the kubelet allows it', () => {
    const host = { ...worker, machine: { ...worker.machine, swapInUse: true } };
    expect(said(planMember({}, host))).toEqual(['swap: on -> off']);
    expect(
      said(
        planMember(
          {},
          { ...host, kubelet: { ...host.kubelet, config: { ...host.kubelet.config, failSwapOn: false } } },
        ),
      ),
    ).toEqual([]);
  });

  test("keeps the node's own name in /etc/hosts, and refuses a name that another line gives", () => {
    const hostsBlock = [...worker.running.os.hostsBlock, { address: '192.0.2.1', names: ['old.test'] }];
    expect(
      planMember({ hosts_entries: { 'new.test': '192.0.2.2' } }, withOs({ hostsBlock })).steps.reconfigure.os.hosts,
    ).toBe('10.77.0.12 node2\n192.0.2.2 new.test\n');
    expect(said(planMember({ hosts_entries: { localhost: '192.0.2.2' } }))).toEqual([
      expect.stringContaining("not tsplay's gives it 127.0.0.1"),
    ]);
  });
});

describe('a control-plane host', () => {
  const without = (name: string, part: 'processes' | 'manifests') => {
    const rest = part === 'processes' ? new Map(founderHost.running.processes) : new Set(founderHost.running.manifests);
    rest.delete(name);
    return running(founderHost, { [part]: rest });
  };

  test('is judged by its processes, and not by the ConfigMap', () => {
    const scheduler = founderHost.running.processes.get('kube-scheduler');
    const edited = {
      ...scheduler,
      words: [...scheduler.words.filter((word) => !word.includes('leader-elect')), '--leader-elect=true'],
      environment: {},
    };
    const host = running(founderHost, {
      processes: new Map([...founderHost.running.processes, ['kube-scheduler', edited]]),
    });
    expect(said(founder({}, host))).toEqual(
      expect.arrayContaining(['--leader-elect: true -> false', 'extraEnvs.GOGC.value: null -> 400']),
    );
  });

  test('that lacks a component goes first, but is given no fresh etcd', () => {
    const plan = founder({}, without('kube-scheduler', 'processes'));
    expect([said(plan), plan.steps.reconfigure.turn]).toEqual([
      ['static pod: not running -> running'],
      'sick_control_plane',
    ]);
    expect(said(founder({}, without('etcd', 'manifests')))).toContainEqual(
      expect.stringContaining('own etcd.yaml back'),
    );
  });

  test('loses what it was created with once that is taken out', () => {
    expect(said(founder({ audit_policy: {} }))).toEqual(
      expect.arrayContaining([
        '--audit-log-maxage: 30 -> null',
        '/etc/kubernetes/tsplay/audit-policy.json: other content -> null',
      ]),
    );
  });

  test('does not change its key unless every control-plane node is in the run', () => {
    const cluster = { ...created, nodes: [...created.nodes, { ...created.nodes[0], name: 'node9', addresses: [] }] };
    const plan = founder({ encryption_secret: `${'a'.repeat(43)}=` }, founderHost, cluster);
    const { rows, work } = planWhole(cluster, [plan], rowsOf(plan, plan.changes()));
    expect([new Set(rows.map(({ phase }) => phase)), work.shared, work.stages]).toEqual([
      new Set(['refused']),
      false,
      ['final'],
    ]);
  });

  test('that joins gets the files that the flags name', () => {
    const { kubeadm } = planNewNode(createdClusterVars as Dict, undefined, {
      cluster: created,
      controlPlane: ['node1', 'node2'],
    }).steps;
    expect(kubeadm?.shared_files).toContainEqual({ path: '/etc/kubernetes/tsplay/audit-policy.json', mode: '0600' });
  });
});

describe("the cluster's ConfigMaps", () => {
  const cluster = clusterOf('two-nodes');
  const both = (first: Dict, second: Dict) =>
    [
      ['node1', hostOf('control-plane-2.x'), first],
      ['node2', worker, second],
    ].map(([name, host, kubeadm_kubelet_configuration]) =>
      planFor({ hosts: { [name]: host }, cluster, vars: { kubeadm_kubelet_configuration } }),
    );
  const kubelet = (hosts) => planShared(cluster, hosts).find(({ area }) => area === 'kubelet');

  test('get only what all nodes declare alike, and only if all are in the run', () => {
    const hosts = both({ maxPods: 50, podPidsLimit: 9 }, { maxPods: 200, podPidsLimit: 9 });
    expect(parse(kubelet(hosts).text)).toEqual({ ...cluster.kubelet, podPidsLimit: 9 });
    expect(kubelet(hosts.slice(0, 1))).toBeUndefined();
  });

  test('keep their form', () => {
    expect(unkeyed(keyed(created.configuration))).toEqual(created.configuration);
    const extraArgs = [
      { name: 'a', value: '1' },
      { name: 'a', value: '2' },
      { name: 'feature-gates', value: 'A=true,B=false' },
    ];
    const v4 = { apiVersion: 'kubeadm.k8s.io/v1beta4', apiServer: { extraArgs } };
    expect(unkeyed(keyed(v4))).toEqual(v4);
    expect(
      unkeyed({
        ...keyed({ scheduler: { extraArgs: [{ name: 'v', value: 2 }] } }),
        apiVersion: 'kubeadm.k8s.io/v1beta3',
      }).scheduler,
    ).toEqual({ extraArgs: { v: '2' } });
  });
});

describe('the record', () => {
  test("of a new cluster puts kubeadm's own values back, and never takes out a key that the kubelet needs", () => {
    const kubeadm_kubelet_configuration = { maxPods: 9, clusterDNS: ['169.254.20.10'], clusterDomain: 'a.test' };
    const { applied } = planFounder({ kubeadm_kubelet_configuration, service_subnet: '10.8.0.0/16' }).steps;
    expect(readApplied(applied.cluster, 'it').kubelet?.map(({ path, before }) => [...path, before])).toEqual([
      ['maxPods', null],
      ['clusterDNS', ['10.8.0.10']],
    ]);
  });

  test.each([
    ['{"version":2}', 'needs a newer tsplay'],
    ['{"version":1,"kubelet":[{}]}', 'not a record of format 1'],
    ['{"version":1,"kubelet":3}', 'not a record of format 1'],
    ['{"vers', 'not JSON'],
  ])('%s is an error, and not an empty record', (text, why) => {
    expect(() => readApplied(text, 'it')).toThrow(why);
  });
});

describe("a worker's turn", () => {
  const [CONFIG, FLAGS] = ['/var/lib/kubelet/config.yaml', '/flags.env'];
  const unit = readUnit(
    `ExecStart={ path=/k ; argv[]=/k --config=${CONFIG} $ARGS ; ignore_errors=no }\nEnvironmentFiles=${FLAGS} (ignore_errors=yes)`,
  );
  const original = {
    [CONFIG]: '# Mine.\nkind: KubeletConfiguration\ncgroupDriver: systemd # so\nmaxPods: 50\n',
    [FLAGS]: 'ARGS="--v=1"\n',
  };

  /** The host's files after the turn. With `cut`, an earlier run has left `files` and kept those. */
  async function turn(files: Record<string, string>, vars: Dict, cut?: Record<string, string | undefined>) {
    const applied = readApplied(files[HOST_PATHS.applied] ?? '', 'it');
    const flags = { v: /--v=(\d)/.exec(files[FLAGS] ?? '')?.[1] };
    const { situation, steps, differences } = planMember(
      vars,
      withKubelet({ config: parse(files[CONFIG] ?? ''), flags }, { applied, reconfiguring: Object.keys(cut ?? {}) }),
    );
    const before = new Map(Object.entries({ ...files, ...cut }).filter(([, text]) => text !== undefined));
    const found = {
      current: new Map(Object.entries(files)),
      before,
      saved: Object.keys(cut ?? {}),
      unit,
      configPath: CONFIG,
    };
    const changes = await changesOf(
      {},
      { member: situation, plan: steps.reconfigure, differences, stage: 'final' },
      found,
    );
    const written = [...changes.kubelet.files, ...changes.records].map(({ path, content }) => [path, content]);
    const after = Object.entries({ ...files, ...Object.fromEntries(written) }).filter(
      ([path]) => !changes.removals.includes(path),
    );
    return { files: Object.fromEntries(after), restart: changes.kubelet.restart };
  }
  const DECLARED = {
    kubeadm_kubelet_configuration: { maxPods: 200, evictionHard: { 'memory.available': '1Gi' }, providerID: 'no' },
    kubelet_extra_args: { v: 2 },
  };

  test('sets the declared keys, and leaves the files as they were once those are taken out', async () => {
    const { files, restart } = await turn(original, DECLARED);
    expect([restart, files[FLAGS]]).toEqual([true, 'ARGS="--v=2"\n']);
    expect(parse(files[CONFIG], { version: '1.1' })).toEqual({
      kind: 'KubeletConfiguration',
      cgroupDriver: 'systemd',
      ...DECLARED.kubeadm_kubelet_configuration,
    });
    const changed = await turn(files, { ...DECLARED, kubelet_extra_args: { v: 3 } });
    expect(await turn(changed.files, {})).toEqual({ files: original, restart: true });
  });

  test('after a cut starts from the kept files, whatever is declared by then', async () => {
    const { files } = await turn(original, DECLARED);
    const { [HOST_PATHS.applied]: _, ...unrecorded } = files;
    const cut = { ...original, [HOST_PATHS.applied]: undefined };
    for (const left of [unrecorded, files]) {
      expect(await turn(left, DECLARED, cut)).toEqual({ files, restart: true });
      expect(await turn(left, {}, cut)).toEqual({ files: original, restart: true });
    }
  });

  test('for the OS alone restarts nothing', async () => {
    const { files, restart } = await turn(original, { configure_os_extra_sysctls: { 'vm.swappiness': 1 } });
    const sysctl = [{ setting: 'configure_os_extra_sysctls', path: ['vm.swappiness'], value: '1', before: '60' }];
    expect([restart, files]).toEqual([false, { ...original, [HOST_PATHS.applied]: appliedText({ sysctl }) }]);
  });
});

describe('a manifest', () => {
  const pod = (flags: string[], container: object = {}) => ({
    kind: 'Pod',
    metadata: { name: 'kube-scheduler' },
    spec: {
      containers: [{ name: 'kube-scheduler', image: 'a:v1', command: ['kube-scheduler', ...flags], ...container }],
    },
  });
  const wishes = (scheduler: Dict) =>
    clusterLeaves(planMember({ kubeadm_cluster_configuration: { scheduler } }).steps.settings);
  const next = (manifests, wanted = []) => {
    const manifest = nextManifest('kube-scheduler', manifests, wanted);
    return manifest && holderOf('kube-scheduler', manifest);
  };
  const env = (...names: string[]) => ({ env: names.map((name) => ({ name, value: '1' })) });

  test("gets kubeadm's changes, and keeps what was edited by hand", () => {
    const [base, actual] = [
      pod(['--a=1', '--gone=1'], env('OLD')),
      pod(['--a=1', '--gone=1', '--mine=1'], env('OLD', 'MINE')),
    ];
    expect(next({ base, actual, next: pod(['--a=2']) })).toMatchObject({
      words: ['--a=2', '--mine=1'],
      environment: { MINE: '1' },
    });
    expect(next({ base, actual, next: base })).toBeUndefined();
  });

  test('gets a declared flag back that was edited, and a declared gate beside its own', () => {
    const base = pod(['--a=1', '--feature-gates=Ours=true']);
    const actual = pod(['--a=9', '--feature-gates=Mine=true']);
    const wanted = wishes({ extraArgs: { a: 1, 'feature-gates': 'Ours=true' } });
    expect(next({ base, actual, next: base }, wanted)?.words).toEqual(['--a=1', '--feature-gates=Mine=true,Ours=true']);
  });
});

test.each([
  ['+', true],
  ['++', true],
  ['+-', false],
  ['+++', true],
  ['++-', false],
  ['-+-', true],
  ['++++-', true],
  ['+++--', false],
])('of the members %s of etcd, the first can be spared: %s', (states, spared) => {
  const voters = [...states].map((state) => ({ healthy: state === '+' }));
  expect(canSpare(voters, voters[0])).toBe(spared);
});

test('a Ready from before the restart does not pass', () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const why = (heard: number, renewed: number, status = 'True') =>
    notReadyBecause(
      { status: { conditions: [{ type: 'Ready', status, message: 'no network', lastHeartbeatTime: at(heard) }] } },
      { spec: { renewTime: at(renewed) } },
      { started: 100, now: 105 },
    );
  const silent = expect.stringContaining('has not heard');
  expect([why(99, 110), why(101, 104), why(101, 110, 'False'), why(101, 110)]).toEqual([
    silent,
    silent,
    'no network',
    undefined,
  ]);
});
