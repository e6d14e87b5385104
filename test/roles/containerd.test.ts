import fc from 'fast-check';
import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import type { Dict } from '../../src/document/value.js';
import { type RoleView, view, withRegistries } from './render.js';

const CRI = 'io.containerd.grpc.v1.cri';
const IMAGES = 'io.containerd.cri.v1.images';
const RUNTIME = 'io.containerd.cri.v1.runtime';
const CERTS = '/etc/containerd/certs.d';

/** The role on a host whose containerd prints this version, if any. `seen` is more of what inspect.sh prints. */
function host(version: string, vars: Dict = {}, seen: Dict = {}): RoleView {
  const printed = version && `containerd github.com/containerd/containerd ${version} 0123abc`;
  const found = { binary: version && '/usr/bin/containerd', version: printed, runc_version: 'runc version 1.1.5+ds1' };
  const given = withRegistries({ containerd_inspected: { found, observed: {}, ...seen }, ...vars });
  const kept = parseYaml(view('containerd', given).render('kept-settings.yaml.hbs'));
  return view('containerd', { ...given, containerd_kept_settings: kept });
}

const config = (...args: Parameters<typeof host>) => parse(host(...args).render('config.toml.hbs'));
const hostsToml = (item: string, registries: Dict[]) =>
  parse(host('1.7.13', { item, registries }).render('hosts.toml.hbs'));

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
    ['', '', true],
  ])('with %j installed and %j declared, installing is %j', (installed, declared, expected) => {
    expect(host(installed, { containerd_version: declared }).get('containerd_needs_install')).toBe(expected);
  });

  test('the unit runs the containerd that is kept, or the one that is installed', () => {
    const unit = (vars: Dict) => host('v1.7.13', vars).render('containerd.service.hbs');
    expect(unit({})).toMatch(/^ExecStart="?\/usr\/bin\/containerd/m);
    expect(unit({ containerd_version: '2.1.4' })).toMatch(/^ExecStart="?\/usr\/local\/bin\/containerd/m);
  });

  test('a blank host gets a containerd that its Kubernetes supports', () => {
    expect(config('').version).toBe(2);
    expect(config('', { cluster_version: '1.36.0' }).version).toBe(3);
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

  test('has the format of 1.x', () => {
    expect(config('1.6.20~ds1', { registries })).toEqual({
      version: 2,
      root: '/var/lib/containerd',
      state: '/run/containerd',
      plugins: {
        [CRI]: {
          sandbox_image: 'registry.k8s.io/pause:3.10.1',
          containerd: { snapshotter: 'overlayfs', default_runtime_name: 'runc', runtimes },
          cni: { bin_dir: '/opt/cni/bin', conf_dir: '/etc/cni/net.d' },
          registry,
        },
      },
    });
  });

  test('has the format of 2.x, where that is the version about to be installed', () => {
    expect(config('v1.7.13', { registries, containerd_version: '2.1.4' })).toEqual({
      version: 3,
      root: '/var/lib/containerd',
      state: '/run/containerd',
      plugins: {
        [RUNTIME]: {
          containerd: { default_runtime_name: 'runc', runtimes },
          cni: { bin_dirs: ['/opt/cni/bin'], conf_dir: '/etc/cni/net.d' },
        },
        [IMAGES]: { snapshotter: 'overlayfs', pinned_images: { sandbox: 'registry.k8s.io/pause:3.10.1' }, registry },
      },
    });
    expect(config('v2.0.5')).toHaveProperty(['plugins', RUNTIME, 'cni', 'bin_dir'], '/opt/cni/bin');
  });

  test('merges extra TOML into tables that it has already', () => {
    const extra = `oom_score = -10\n[plugins."${CRI}".containerd.runtimes.kata]\nruntime_type = "io.containerd.kata.v2"\n[plugins."${CRI}"]\nenable_cdi = true`;
    expect(config('v1.7.13', { containerd_extra_config: extra })).toMatchObject({
      version: 2,
      oom_score: -10,
      plugins: { [CRI]: { enable_cdi: true, containerd: { runtimes: { ...runtimes, kata: {} } } } },
    });
  });

  test.each([
    ['v1.7.13', CRI, ''],
    ['v2.1.4', IMAGES, ''],
    ['v2.1.4', IMAGES, 'oom_score = 1'],
  ])('of %s keeps any text as text (%#)', (version, plugin, extra) => {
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
      fc.property(text, text, (password, image) => {
        const registries = [{ host: 'a.test', username: password, password }];
        const vars = { registries, containerd_root: `/${image}`, containerd_extra_config: extra };
        expect(config(version, vars)).toMatchObject({
          root: `/${image}`,
          plugins: { [plugin]: { registry: { configs: { 'a.test': { auth: { username: password, password } } } } } },
        });
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

test("Kubespray's variables are used or named, never dropped in silence", () => {
  const role = host('', { containerd_storage_dir: '/data', containerd_registry_auth: [] });
  expect(role.get('containerd_settings')).toMatchObject({ root: '/data' });
  expect(role.get('containerd_ignored_variables')).toEqual(['containerd_registry_auth']);
  expect(host('').get('containerd_ignored_variables')).toEqual([]);
});

describe('what a member runs with', () => {
  const containerd = { default_runtime_name: 'runc', runtimes: { runc: { options: { SystemdCgroup: false } } } };
  const top = { root: '/data/containerd', state: '/run/containerd' };
  const dumps: Record<string, Dict> = {
    'v1.7.13': {
      ...top,
      plugins: {
        [CRI]: {
          sandbox_image: 'old/pause:3.2',
          containerd: { ...containerd, snapshotter: 'zfs' },
          cni: { bin_dir: '/usr/lib/cni', conf_dir: '/etc/cni/net.d' },
        },
      },
    },
    'v2.1.4': {
      ...top,
      plugins: {
        [CRI]: { disable_tcp_service: true },
        [IMAGES]: { snapshotter: 'zfs', pinned_images: { sandbox: 'old/pause:3.2' } },
        [RUNTIME]: { containerd, cni: { bin_dir: '', bin_dirs: ['/usr/lib/cni'], conf_dir: '/etc/cni/net.d' } },
      },
    },
  };
  const settings = (version: string, vars: Dict, observed: Dict = {}) =>
    host(version, { node_is_member: true, ...vars }, { ...dumps[version], observed }).get('containerd_settings');

  test.each(Object.keys(dumps))('is kept under %s, but for the sandbox image', (version) => {
    expect(settings(version, {})).toMatchObject({
      root: '/data/containerd',
      snapshotter: 'zfs',
      cgroup_driver: 'cgroupfs',
      cni_bin_dir: '/usr/lib/cni',
      sandbox_image: 'registry.k8s.io/pause:3.10.1',
    });
  });

  test('is taken from the process before its file, and from the inventory before both', () => {
    const observed = { root: '/mnt/running', cgroup_driver: 'systemd' };
    expect(settings('v1.7.13', {}, observed)).toMatchObject(observed);
    expect(settings('v1.7.13', { containerd_root: '/declared' }, observed)).toMatchObject({ root: '/declared' });
  });

  test('is not kept on a new node that came with containerd', () => {
    expect(settings('v1.7.13', { node_is_member: false }, { root: '/mnt/running' })).toEqual(
      host('').get('containerd_settings'),
    );
  });
});

describe('hosts.toml', () => {
  test('always has the [host] table that containerd 1.6 insists on', () => {
    expect(hostsToml('192.0.2.50:5000', [{ host: '192.0.2.50:5000', plain_http: true }])).toEqual({
      server: 'http://192.0.2.50:5000',
      host: {},
    });
  });

  test('names the CA and the client pair', () => {
    const registry = { host: 'a.test:5000', ca: 'x', client_cert: 'y', client_key: 'z', skip_verify: true };
    expect(hostsToml('a.test:5000', [registry])).toEqual({
      server: 'https://a.test:5000',
      ca: `${CERTS}/a.test:5000/tsplay-ca.crt`,
      client: [[`${CERTS}/a.test:5000/tsplay-client.cert`, `${CERTS}/a.test:5000/tsplay-client.key`]],
      skip_verify: true,
      host: {},
    });
  });

  test('lists mirrors in order, each trusted as its own entry says', () => {
    const mirrors = ['https://z.test/v2/hub', 'plain.test:80', 'https://a.test/"x'];
    const others = [
      { host: 'z.test', ca: 'x' },
      { host: 'plain.test:80', plain_http: true },
    ];
    const parsed = hostsToml('docker.io', [{ host: 'docker.io', mirrors }, ...others]);
    const capabilities = ['pull', 'resolve'];
    expect(parsed.server).toBe('https://registry-1.docker.io');
    expect(Object.entries(parsed.host ?? {})).toEqual([
      ['https://z.test/v2/hub', { capabilities, override_path: true, ca: `${CERTS}/z.test/tsplay-ca.crt` }],
      ['http://plain.test:80', { capabilities }],
      ['https://a.test/"x', { capabilities }],
    ]);
  });

  test('names no server for _default', () => {
    expect(hostsToml('_default', [{ host: '_default', mirrors: ['https://a.test'] }])).not.toHaveProperty('server');
  });
});
