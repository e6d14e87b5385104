// The recorded host has Kubespray's layout, patches that tsplay did not give it, and the edits of test/lab/record.ts.
import { describe, expect, test } from 'vitest';
import { WRITTEN_BY_TSPLAY } from '../../src/cluster/host-paths.js';
import type { Cluster } from '../../src/cluster/observe/cluster.js';
import { KUBELET_PATCH } from '../../src/cluster/plan/kubeadm.js';
import { keptAddons } from '../../src/cluster/upgrade/addons.js';
import { examine } from '../../src/cluster/upgrade/examine.js';
import { grouped, type Rejection, tryFlags } from '../../src/cluster/upgrade/flags.js';
import { deletionsOf, keptConfig } from '../../src/cluster/upgrade/kubelet.js';
import { discarding } from '../../src/cluster/upgrade/losses.js';
import { type Findings, planKeeping } from '../../src/cluster/upgrade/plan.js';
import { keptPod, type StaticPod, takenApart } from '../../src/cluster/upgrade/static-pods.js';
import type { Dict, Value } from '../../src/document/value.js';
import { pythonRegex } from '../../src/template/regex.js';
import { clusterOf, hostOf, planFor, recorded } from './situation.js';

const cluster = clusterOf('kubespray-cluster');
const memberWith = (vars: Dict = {}, more: Partial<Cluster> = {}) => {
  const scene = { hosts: { node1: hostOf('kubespray') }, cluster: { ...cluster, ...more } };
  const { situation } = planFor({ ...scene, vars: { prepare_upgrade: true, kubernetes_version: '1.34.3', ...vars } });
  return { ...situation, cluster: scene.cluster };
};
const outputs = recorded('kubespray-upgrade');
const probe = async () => {
  const { stdout, stderr } = outputs.shift();
  return { rc: 0, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) };
};
const findings = await examine({ probe }, memberWith(), true);
const planned = (vars: Dict = {}, more: Partial<Findings> = {}) =>
  planKeeping(memberWith(vars), { ...findings, ...more });
const REJECTED = [
  'kubelet.flags.register-schedulable',
  'kubelet.featureGates.Bygone',
  'kube-scheduler.flags.no-such-flag',
];
const nothing = discarding([]);

describe('the recorded upgrade', () => {
  const patchOf = (file: string, upgrade_discard: string[] = REJECTED) =>
    JSON.parse(
      JSON.stringify(planned({ upgrade_discard }).steps.patches.find((each) => each.file === file)?.patch ?? null),
    );

  test('is refused with each flag and gate that the new programs reject, until those are given up', () => {
    expect(planned().refusals).toEqual(
      REJECTED.map((name) => expect.stringContaining(`add ${name} to upgrade_discard`)),
    );
    const { refusals, steps } = planned({ upgrade_discard: REJECTED });
    expect([refusals, steps.deletions.map(({ path }) => path)]).toEqual([
      [],
      ['/etc/kubernetes/kubelet.env', '/etc/kubernetes/kubelet-config.yaml'],
    ]);
  });

  test('names exactly the edits that were made', () => {
    const [, names = ''] = /keeps: (.*)\. To take/.exec(planned().warnings.join('\n')) ?? [];
    expect(names.split(', ').filter((name) => !/Probe$|requests\.cpu$/.test(name))).toEqual([
      'kubelet.config.maxPods',
      'kube-scheduler.flags.profiling',
      'kube-scheduler.flags.no-such-flag',
    ]);
  });

  test("gives kubeadm those edits on top of the new version's manifest and config", () => {
    const [container] = patchOf('kube-scheduler0+json.yaml')[1].value.containers;
    expect(container).toMatchObject({
      image: expect.stringMatching(/:v1\.34\.3$/),
      ports: [{ name: 'probe-port' }],
      resources: { requests: { cpu: '20m' } },
    });
    expect(container).not.toHaveProperty('livenessProbe');
    expect(container.command).toContain('--profiling=false');
    expect(container.command).not.toContain('--no-such-flag');
    expect(patchOf('kubeletconfiguration0+merge.yaml')).toEqual({ maxPods: 55 });
  });

  test("takes the cluster's where it is told to", () => {
    expect(patchOf('kubeletconfiguration0+merge.yaml', ['kubelet.config'])).toBeNull();
    expect(patchOf('kube-apiserver0+json.yaml', ['kube-apiserver'])).toBeNull();
    expect(patchOf('kube-apiserver0+json.yaml', ['kube-api'])).not.toBeNull();
  });

  test('leaves the add-ons and the CNI plugins alone, but for the image of kube-proxy', () => {
    expect(planned().steps).toMatchObject({
      command: expect.arrayContaining([
        'apply',
        'v1.34.3',
        '--skip-phases=addon/coredns',
        '--skip-phases=addon/kube-proxy',
      ]),
      proxy_image: expect.stringMatching(/\/kube-proxy:v1\.34\.3$/),
      installs_cni: false,
    });
  });

  test.each([
    [false, {}, ''],
    [true, { cni_plugins_version: '1.1.1' }, ''],
    [true, {}, WRITTEN_BY_TSPLAY],
  ])(
    'needs the CNI plugins on the controller only to install them: %s, for %j and a unit that begins %j',
    (installs, vars, kubeletOurs) => {
      const hosts = { node1: hostOf('kubespray', { kubeletOurs }) };
      const { situation, steps } = planFor({
        hosts,
        cluster,
        vars: { prepare_upgrade: true, kubernetes_version: '1.34.3', ...vars },
      });
      expect(JSON.stringify(steps.artifacts).includes('cni-plugins')).toBe(installs);
      expect(planKeeping({ ...situation, cluster }, findings).steps.installs_cni).toBe(installs);
    },
  );

  test('applies the cluster-wide part only once', () => {
    const begun = memberWith({}, { configuration: { ...cluster.configuration, kubernetesVersion: 'v1.34.3' } });
    expect(planKeeping(begun, findings).steps.command.slice(1, 3)).toEqual(['upgrade', 'node']);
  });

  test('is refused if edits cannot be found, a flag cannot be taken out, or the kubelet fails otherwise', () => {
    const upgrade_discard = REJECTED;
    const written = { bases: [], next: new Map(), failure: 'no kubeadm' };
    const installation = { ...findings.installation, files: new Map() };
    const verdicts = new Map([['kubelet', { rejected: [], failure: 'Exec format error' }]]);
    expect(
      [{ written }, { installation }, { verdicts }].map((more) => planned({ upgrade_discard }, more).refusals[0]),
    ).toEqual([
      expect.stringContaining('add manifests to upgrade_discard'),
      expect.stringContaining('take it out yourself'),
      expect.stringContaining('Exec format error'),
    ]);
  });
});

describe('the add-ons', () => {
  const { addons: objects, advertised } = findings.installation;
  const asMade = { ...cluster, servers: { ...cluster.servers, proxy: 'localhost:6443' } };
  const kept = (more: object, discards = nothing) =>
    keptAddons({ objects, cluster: asMade, advertised, release: '1.34.3', ...more }, discards);

  test("that are as kubeadm made them are kubeadm's to upgrade", () => {
    expect(kept({})).toMatchObject({ skipped: ['coredns'], proxyImage: '' });
    expect(kept({}, discarding(['coredns'])).skipped).toEqual([]);
  });

  test('that were deleted do not come back', () => {
    const left = objects.filter(({ kind }) => kind === 'ConfigMap');
    expect(kept({ objects: left })).toEqual({ skipped: ['coredns', 'kube-proxy'], kept: [], lost: [], proxyImage: '' });
  });

  test('cannot be kept from a kubeadm before 1.32', () => {
    expect(kept({ release: '1.31.9' })).toMatchObject({ skipped: [], lost: [{ name: 'coredns' }] });
  });
});

describe("the kubelet's config", () => {
  const kept = (shared: Dict, actual: Dict, patches: Record<string, Value> = {}) =>
    keptConfig({ shared, actual, patches: new Map(Object.entries(patches)) }, nothing);

  test('keeps what was changed, added and deleted, zeros too', () => {
    const shared = { a: { b: 1, c: 2 }, list: [1], gone: true };
    expect(kept(shared, { a: { b: 1, c: 3 }, list: [1, 2], oomScoreAdj: 0 }).patch).toEqual({
      a: { c: 3 },
      list: [1, 2],
      gone: null,
      oomScoreAdj: 0,
    });
  });

  test("takes a newer kubeadm's empty keys, and failCgroupV1, for no edit", () => {
    const newer = { crashLoopBackOff: {}, imageMaximumGCAge: '0s', failCgroupV1: false };
    expect(kept(newer, { containerRuntimeEndpoint: '' })).toEqual({ patch: {}, kept: [] });
  });

  test('keeps what the node got at its join', () => {
    expect(kept({}, { maxPods: 9 }, { [KUBELET_PATCH]: { maxPods: 9 } }).patch).toEqual({ maxPods: 9 });
  });

  test('does not hold on to what a patch that is no longer declared had set', () => {
    const patches = {
      'kubeletconfiguration100+merge.json': { evictionHard: { a: '1%' } },
      'kubeletconfiguration101+json.json': [{ op: 'add', path: '/maxPods', value: 9 }],
    };
    expect(kept({}, { evictionHard: { a: '1%' }, maxPods: 9, own: 1 }, patches).patch).toEqual({ own: 1 });
  });
});

describe('a static pod', () => {
  const pod = (command: string[], more: Partial<StaticPod> = {}): StaticPod => ({
    ...takenApart('etcd', {
      spec: { containers: [{ name: 'etcd', image: 'r/etcd:1', command: ['etcd', ...command] }] },
    }),
    ...more,
  });
  const old = pod(['--bygone=1', '--same=1', '--initial-cluster=a']);
  const next = pod(['--same=1', '--fresh=1', '--initial-cluster=a'], { image: 'r/etcd:2' });
  const kept = (actual: StaticPod) => keptPod('etcd', { bases: [old, next], actual, next }, nothing);

  test("follows kubeadm's own changes, and keeps the others'", () => {
    const sidecars = [{ name: 'backup' }];
    const actual = pod(['--bygone=1', '--same=2', '--own', 'x', '--initial-cluster=a,b'], { sidecars });
    expect(kept(actual).pod).toEqual(
      pod(['--same=2', '--fresh=1', '--initial-cluster=a', '--own', 'x'], { image: 'r/etcd:2', sidecars }),
    );
  });

  test('that a cut-off run has already upgraded has no edits', () => {
    expect(kept(next).kept).toEqual([]);
  });

  test('cannot keep an image from elsewhere', () => {
    expect(kept({ ...old, image: 'mine:5000/etcd@sha256:1' }).lost).toMatchObject([{ name: 'etcd.image' }]);
  });
});

describe('a rejected flag', () => {
  const flag: Rejection = { kind: 'flags', name: 'old' };
  const gate: Rejection = { kind: 'featureGates', name: 'Old' };

  test.each<[Rejection, string[], string, string]>([
    [flag, ['--old=a.b'], 'A="--older=a.b --old=a.b"\n', 'A="--older=a.b "\n'],
    [flag, ['--old', '/x'], 'ExecStart=k --old /x \\\n --b', 'ExecStart=k  \\\n --b'],
    [flag, ['--old=/x'], `A='--old="/x" --b'`, "A=' --b'"],
    [flag, ['--old='], 'A="--b --old="', 'A="--b "'],
    [flag, ['--old'], 'A="--old --old-two"', 'A=" --old-two"'],
    [flag, ['--old=1'], 'A="--old=$VALUE --old=12"', 'A="--old=$VALUE --old=12"'],
    [gate, [], '--feature-gates=Old=true,NotOld=true', '--feature-gates=NotOld=true'],
    [gate, [], 'featureGates:\n  Old: true # why\n  Older: true\n', 'featureGates:\n  Older: true\n'],
  ])('%j, given as %j, leaves %j as %j', (rejection, words, text, expected) => {
    const [deletion] = deletionsOf(rejection, grouped(words), new Map([['file', text]]));
    const pattern = deletion && new RegExp(pythonRegex(deletion.regexp, { multiline: true }), 'gu');
    expect(pattern ? text.replace(pattern, '') : text).toBe(expected);
  });

  test('that is not on the command line ends the trial', async () => {
    const run = async () => ({ rc: 1, out: '', err: 'unknown flag: --other' });
    expect(await tryFlags(grouped(['--a']), run, () => false)).toEqual({
      rejected: [],
      failure: 'unknown flag: --other',
    });
  });
});
