import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import type { Dict } from '../../src/document/value.js';
import { workspace } from '../support/cli.js';
import {
  clusterOf,
  hostOf,
  onMachine,
  planFor,
  planMember,
  planNewNode,
  RECORDED_AT,
  SETTINGS,
  withFiles,
} from './situation.js';

vi.setSystemTime(RECORDED_AT);

const CRI = 'io.containerd.grpc.v1.cri';
const IMAGES = 'io.containerd.cri.v1.images';
const RUNTIME = 'io.containerd.cri.v1.runtime';
const CONFIG = '/etc/containerd/config.toml';
const CERTS = '/etc/containerd/certs.d';

const config = (plan: ReturnType<typeof planMember>) => parse(plan.files()[CONFIG] ?? '');
const printing = (version: string) =>
  hostOf('worker', {
    program: `/usr/bin/containerd\ncontainerd github.com/containerd/containerd ${version} 0123abc\n`,
  });

describe('a member that the last release left converged', () => {
  test.each([
    ['node2', 'worker'],
    ['node1', 'control-plane-2.x'],
  ])('has nothing to write or restart (%s)', (name, recording) => {
    const plan = planFor({ hosts: { [name]: hostOf(recording) }, cluster: clusterOf('two-nodes'), vars: SETTINGS });
    expect(plan.changes()).toMatchObject({ needed: false, batch: 0, paths: [], foreign: [] });
    expect(plan).toMatchObject({ differences: [], refusals: [], warnings: { cluster: [], node: [] } });
    expect(plan.steps).toMatchObject({
      artifacts: [],
      install: false,
      start_kubelet: false,
      containerd: { healthy: true },
      node: { patch: null },
    });
  });

  test('goes through the rollout again if a run left its rollback folder', () => {
    const host = withFiles(hostOf('worker'), '/var/lib/tsplay/containerd-rollback');
    expect(planMember({}, host).changes()).toMatchObject({ needed: true, batch: 1, paths: [] });
  });

  test('loses the files of a dropped registry, and no others', () => {
    const host = hostOf('worker', {
      stamps: (out) => `${out}644 ${'0'.repeat(40)} ${CERTS}/theirs/hosts.toml\t[host]\n`,
    });
    const [main] = SETTINGS.registries as Dict[];
    const changes = planMember({ registries: [{ ...main, ca: null }] }, host).changes();
    const folders = ['_default', 'docker.io', 'registry.lab.test:5001'].map((name) => `${CERTS}/${name}`);
    expect(changes.undeclared.toSorted()).toEqual(
      [...folders.map((each) => `${each}/hosts.toml`), `${CERTS}/registry.lab.test:5000/tsplay-ca.crt`].sort(),
    );
    expect(changes.left_folders).toEqual(folders);
    expect(changes.foreign).toEqual([`${CERTS}/theirs/hosts.toml`]);
  });
});

describe('the version gate', () => {
  test.each([
    ['v1.7.13', '1.7.1', true],
    ['v1.7.1', '1.7.13', true],
    ['v1.7.13', 'v1.7.13', false],
    ['1.6.20~ds1', '1.6.20', false],
    ['1.7.12-0ubuntu2~22.04.1', '1.7.12', false],
    ['v2.0.0-rc.3', '2.0.0', true],
    ['1.6.20~ds1', '', false],
    ['1.6.20~ds1', null, false],
  ])(
    'with %j installed and %j declared, installing is %j, and the files are wanted either way',
    (installed, declared, install) => {
      const plan = planMember({ containerd_version: declared }, printing(installed));
      expect(plan.steps.containerd).toMatchObject({
        install,
        binary: install ? '/usr/local/bin/containerd' : '/usr/bin/containerd',
      });
      expect(Object.keys(plan.files())).toEqual(Object.keys(planMember().files()));
    },
  );
});

describe('a host with no containerd', () => {
  const archive = (plan: ReturnType<typeof planNewNode>) => plan.steps.artifacts[0]?.url.replace(/.*\//, '');

  test('gets the long-term release, and its static build where glibc is too old for the usual one', () => {
    const on = (glibc: string | null, vars: Dict = {}) =>
      archive(planNewNode(vars, onMachine(hostOf('blank'), { glibc })));
    expect(on('2.34')).toBe('containerd-2.3.4-linux-amd64.tar.gz');
    expect([on('2.28'), on('2.31'), on(null)]).toEqual(Array(3).fill('containerd-static-2.3.4-linux-amd64.tar.gz'));
    expect(on('2.31', { containerd_version: '1.7.34' })).toBe('containerd-1.7.34-linux-amd64.tar.gz');
  });

  test('gets 1.7, with the reason, where 2.x would not do', () => {
    const artifact_dir = workspace();
    mkdirSync(join(artifact_dir, 'containerd/1.7.34/amd64'), { recursive: true });
    writeFileSync(join(artifact_dir, 'containerd/1.7.34/amd64/containerd-1.7.34-linux-amd64.tar.gz'), '');
    for (const [vars, reason] of [
      [{ artifact_dir }, 'artifact_dir has no containerd 2.3.4'],
      [{ containerd_extra_config: `[plugins."${CRI}"]\nenable_cdi = true` }, 'written for 1.x'],
      [{ kubernetes_version: '1.29.0' }, 'Kubernetes 1.29.0'],
    ] as const) {
      const plan = planNewNode(vars);
      expect(archive(plan)).toBe('containerd-1.7.34-linux-amd64.tar.gz');
      expect(plan.warnings.node).toEqual([expect.stringContaining(reason)]);
    }
    expect(archive(planNewNode({ artifact_dir, kubernetes_version: '1.36.0' }))).toContain('2.3.4');
  });
});

describe('config.toml', () => {
  const registries = [
    { host: '192.0.2.50:5000', username: 'pull', password: 'a"b\\c' },
    { host: 'docker.io', username: 'hub', password: 'word' },
    { host: 'open.example.test' },
  ];
  const registry = {
    config_path: CERTS,
    configs: {
      '192.0.2.50:5000': { auth: { username: 'pull', password: 'a"b\\c' } },
      'registry-1.docker.io': { auth: { username: 'hub', password: 'word' } },
    },
  };
  const runtimes = { runc: { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } } };
  const sandbox = 'registry.lab.test:5000/pause:3.10.1';
  const of = (containerd_version: string, vars: Dict = {}) =>
    config(planNewNode({ containerd_version, registries, ...vars }));

  test('has the format of 1.x', () => {
    expect(of('1.6.20')).toEqual({
      version: 2,
      root: '/var/lib/containerd',
      state: '/run/containerd',
      plugins: {
        [CRI]: {
          sandbox_image: sandbox,
          containerd: { snapshotter: 'overlayfs', default_runtime_name: 'runc', runtimes },
          cni: { bin_dir: '/opt/cni/bin', conf_dir: '/etc/cni/net.d' },
          registry,
        },
      },
    });
  });

  test('has the format of 2.x', () => {
    expect(of('2.1.4')).toEqual({
      version: 3,
      root: '/var/lib/containerd',
      state: '/run/containerd',
      plugins: {
        [RUNTIME]: {
          containerd: { default_runtime_name: 'runc', runtimes },
          cni: { bin_dirs: ['/opt/cni/bin'], conf_dir: '/etc/cni/net.d' },
        },
        [IMAGES]: { snapshotter: 'overlayfs', pinned_images: { sandbox }, registry },
      },
    });
    expect(of('2.0.5')).toHaveProperty(['plugins', RUNTIME, 'cni', 'bin_dir'], '/opt/cni/bin');
  });

  test('merges extra TOML into tables that it has already', () => {
    const extra = `oom_score = -10\n[plugins."${CRI}".containerd.runtimes.kata]\nruntime_type = "io.containerd.kata.v2"`;
    expect(of('1.7.13', { containerd_extra_config: extra })).toMatchObject({
      oom_score: -10,
      plugins: { [CRI]: { containerd: { runtimes: { ...runtimes, kata: {} } } } },
    });
  });

  test.each<[Dict[]]>([
    [[{ host: 'index.docker.io', username: 'hub', password: 'word' }]],
    [['docker.io', 'registry-1.docker.io'].map((host) => ({ host, username: 'hub', password: 'word' }))],
  ])("has Docker Hub's login once, under the host that is asked (%#)", (registries) => {
    const { 'registry-1.docker.io': login } = registry.configs;
    expect(of('1.7.13', { registries })).toHaveProperty(['plugins', CRI, 'registry', 'configs'], {
      'registry-1.docker.io': login,
    });
    expect(planNewNode({ registries }).files()).toHaveProperty([`${CERTS}/docker.io/hosts.toml`]);
  });

  test.each([
    ['1.7.13', CRI, ''],
    ['2.1.4', IMAGES, ''],
    ['2.1.4', IMAGES, 'oom_score = 1'],
  ])('of %s keeps any text as text (%#)', (version, plugin, containerd_extra_config) => {
    const hostile = fc.constantFrom(
      '"\n[evil]',
      "'''",
      '{{ x }}',
      '\\u0000',
      '\u007f',
      '\u0085',
      '# x',
      'yes',
      '010',
      ' a ',
    );
    const text = fc.oneof(hostile, fc.string({ unit: 'binary', minLength: 1 }));
    fc.assert(
      fc.property(text, text, (password, name) => {
        const root = `/${name.replaceAll('\n', '')}`;
        const vars = {
          registries: [{ host: 'a.test', username: password, password }],
          containerd_root: root,
          containerd_extra_config,
        };
        expect(of(version, vars)).toMatchObject({
          root,
          plugins: { [plugin]: { registry: { configs: { 'a.test': { auth: { username: password, password } } } } } },
        });
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});

describe('conf.d', () => {
  const dropIns = (files: Record<string, string>) =>
    Object.entries(files)
      .map(([name, text]) => `/etc/containerd/conf.d/${name}.toml\t${btoa(text)}\n`)
      .join('');
  const files = {
    gpu: `version = 2\n[plugins."${CRI}"]\nenable_cdi = true`,
    metrics: '[metrics]\naddress = "127.0.0.1:1338"',
  };

  test('is imported under 2.x', () => {
    const plan = planMember(
      { containerd_version: '2.1.4' },
      hostOf('worker', { configs: (out) => out + dropIns(files) }),
    );
    expect([config(plan).imports, plan.warnings.node]).toEqual([['/etc/containerd/conf.d/*.toml'], []]);
  });

  test('is imported under 1.x but for a file that would replace the CRI section, which is named', () => {
    const plan = planMember({}, hostOf('worker', { configs: (out) => out + dropIns({ ...files, broken: '[' }) }));
    expect(config(plan).imports).toEqual(['/etc/containerd/conf.d/metrics.*toml']);
    expect(plan.warnings.node).toEqual([
      expect.stringMatching(/gpu.toml is not imported.*replace/),
      expect.stringMatching(/broken.toml.*not TOML/),
    ]);
  });
});

describe('what a member runs with', () => {
  const tuned = (out: string) =>
    out
      .replace('"/var/lib/containerd"', '"/data/containerd"')
      .replace('snapshotter = "overlayfs"', 'snapshotter = "zfs"')
      .replace('SystemdCgroup = true', 'SystemdCgroup = false')
      .replace('"/opt/cni/bin"', '"/usr/lib/cni"');
  const settings = (vars: Dict) => planMember(vars, hostOf('worker', { dump: tuned })).steps.containerd?.settings;

  test('is kept', () => {
    expect(settings({})).toMatchObject({
      root: '/data/containerd',
      snapshotter: 'zfs',
      cgroup_driver: 'cgroupfs',
      cni_bin_dir: '/usr/lib/cni',
    });
  });

  test('is not kept on a new node that came with containerd', () => {
    const host = { ...hostOf('blank'), containerd: hostOf('worker', { dump: tuned }).containerd };
    expect(planNewNode({}, host).steps.containerd?.settings).toEqual(planNewNode().steps.containerd?.settings);
  });

  test('is not guessed when it cannot be read', () => {
    const unreadable = hostOf('worker', { dump: { rc: 1, out: '', err: 'containerd: failed to load TOML' } });
    expect(planMember({}, unreadable).refusals).toEqual([
      expect.stringMatching(/failed to load TOML.*containerd_root/),
    ]);
    expect(planMember({ containerd_root: '/data' }, unreadable).refusals).toEqual([]);
    const broken = hostOf('worker', { runc: { rc: 127, out: '/usr/sbin/runc\n', err: 'no libseccomp' } });
    expect(planMember({}, broken).refusals).toEqual([
      expect.stringContaining('/usr/sbin/runc does not run (no libseccomp)'),
    ]);
    expect(planMember({ runc_version: '1.1.5' }, broken)).toMatchObject({
      refusals: [],
      steps: { containerd: { runc: { install: true } } },
    });
  });
});

describe('hosts.toml', () => {
  const ca = (SETTINGS.registries as Dict[])[0]?.ca ?? '';
  const capabilities = ['pull', 'resolve'];
  const hostsToml = (...registries: Dict[]) =>
    parse(planNewNode({ registries }).files()[`${CERTS}/${registries[0]?.host}/hosts.toml`] ?? '');

  test('always has the [host] table that containerd 1.6 insists on, and no server for _default', () => {
    expect(hostsToml({ host: '192.0.2.50:5000', plain_http: true })).toEqual({
      server: 'http://192.0.2.50:5000',
      host: {},
    });
    expect(hostsToml({ host: '_default', skip_verify: true })).toEqual({ skip_verify: true, host: {} });
  });

  test('lists mirrors in order, each trusted as its own entry says', () => {
    const mirrors = ['https://z.test/v2/hub', 'plain.test:80', 'https://a.test/"x', 'http://plain.test:80'];
    const parsed = hostsToml(
      { host: 'docker.io', mirrors },
      { host: 'z.test', ca },
      { host: 'plain.test:80', plain_http: true },
    );
    expect(parsed.server).toBe('https://registry-1.docker.io');
    expect(Object.entries(parsed.host ?? {})).toEqual([
      ['https://z.test/v2/hub', { capabilities, override_path: true, ca: `${CERTS}/z.test/tsplay-ca.crt` }],
      ['http://plain.test:80', { capabilities }],
      ['https://a.test/"x', { capabilities }],
    ]);
  });

  test.each([
    ['https://z.test:443', 'z.test'],
    ['z.test:443', 'z.test'],
    ['https://z.test', 'z.test:443'],
  ])('gives the mirror %s the trust and the login of the entry %s', (mirror, host) => {
    expect(hostsToml({ host: 'docker.io', mirrors: [mirror] }, { host, ca }).host).toEqual({
      [`https://${host}`]: { capabilities, ca: `${CERTS}/${host}/tsplay-ca.crt` },
    });
  });

  test("is refused where someone else's would hide it", () => {
    const hiding = `${CERTS}/registry.lab.test_5000_/hosts.toml`;
    const host = hostOf('worker', { stamps: (out) => `${out}644 ${'0'.repeat(40)} ${hiding}\t[host]\n` });
    expect(planMember({}, host).refusals).toEqual([expect.stringContaining(`containerd would use ${hiding}`)]);
  });
});
