// Members whose containerd someone else has set up. The lab's scenario "takeover" shows that the results run.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { parse, stringify } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import { droppedKeys } from '../../src/cluster/containerd/own-config.js';
import { secretsIn } from '../../src/cluster/containerd/secrets.js';
import { merged } from '../../src/cluster/plan/merge.js';
import { maskDiff } from '../../src/run/task/mask-diff.js';
import { clusterOf, hostOf, planFor, planMember, planNewNode, RECORDED_AT, recorded, SETTINGS } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const CRI = 'io.containerd.grpc.v1.cri';
const CONFIG = '/etc/containerd/config.toml';
const CERTS = '/etc/containerd/certs.d';
const DROP_IN = '/etc/systemd/system/containerd.service.d/zz-tsplay.conf';
const PROXY_FILE = '/etc/containerd/tsplay-proxy.env';
const IMPORT = '/etc/containerd/site/metrics.toml';
const [MAIN, SECOND, THIRD] = [5000, 5001, 5002].map((port) => `registry.lab.test:${port}`);

const decoded = (out) =>
  Object.fromEntries(
    out
      .split('\n')
      .filter(Boolean)
      .map((line) => line.split('\t'))
      .map(([path, text]) => [path, atob(text)]),
  );
const encoded = (files) => files.map(([path, text]) => `${path}\t${Buffer.from(text).toString('base64')}\n`).join('');
const { answers } = recorded('tuned');
const TUNED = decoded(answers.configs.out);
const PEMS = decoded(answers.certificates.out);
const [mainCa, thirdCa] = [PEMS['/root/registry-ca.crt'], PEMS['/etc/ssl/third.pem']];
const PLAIN = decoded(recorded('hand-made').answers.configs.out)[CONFIG];

/** The tuned member with these files, restarted on them. Its account of its config is the recorded one under the file's keys. */
function member(files = {}, vars = {}, changes = {}) {
  const all = Object.entries({ ...TUNED, ...files });
  const stamp = ([path, text]) =>
    `${/\/hosts\.toml|\.(crt|conf)$/.test(path) ? 644 : 600} ${createHash('sha1').update(text).digest('hex')} ${path}\t${text.split('\n')[0].slice(0, 19)}\n`;
  const dump = () => stringify(merged(parse(answers.dump.out), parse(files[CONFIG])));
  const host = hostOf('tuned', {
    configs: encoded(all.filter(([path]) => !/hosts\.toml$|\.crt$/.test(path))),
    hostsFiles: encoded(all.filter(([path]) => path.endsWith('hosts.toml'))),
    stamps: all.map(stamp).join(''),
    ...(files[CONFIG] && !changes.dump && { dump: dump() }),
    ...changes,
  });
  const plan = planFor({ hosts: { node1: host }, cluster: clusterOf('one-node'), vars });
  const written = () =>
    Object.fromEntries(Object.entries(plan.files()).filter(([path]) => plan.changes().paths.includes(path)));
  return { ...plan, host, written, after: () => ({ ...files, ...written() }) };
}

const toml = (plan, path = CONFIG) => parse(plan.written()[path]);
const UNTOUCHED = { needed: false, paths: [] };

describe('a member is not touched', () => {
  test.each([
    ['with nothing declared', {}],
    ['by its own sandbox image', { containerd_sandbox_image: `${MAIN}/pause:3.10` }],
    ['by a default', { containerd_snapshotter: 'overlayfs', containerd_default_runtime: 'runc' }],
    ['by a default in extra TOML', { containerd_extra_config: `[plugins."${CRI}"]\nstream_idle_timeout = "4h"` }],
    ['by what its import says', { containerd_extra_config: '[metrics]\naddress = "127.0.0.1:1338"' }],
    ['by a CA that it has at another path', { registries: [{ host: MAIN, ca: mainCa }] }],
    [
      'by a login that it has as "auth"',
      { registries: [{ host: THIRD, ca: thirdCa, username: 'lab', password: 'lab-password' }] },
    ],
    [
      'by its inline mirror',
      {
        registries: [
          { host: 'mirrored.example.test', mirrors: [SECOND] },
          { host: SECOND, plain_http: true, mirror_only: true },
        ],
      },
    ],
    ['by a registry that needs nothing', { registries: [{ host: 'quay.example.test' }] }],
  ])('%s', (_, vars) => {
    const plan = member({}, vars);
    expect(plan.changes()).toMatchObject(UNTOUCHED);
    expect(plan).toMatchObject({
      refusals: [],
      differences: [],
      warnings: { node: [] },
      steps: { containerd: { healthy: true } },
    });
  });

  test('by a CA that lies loose in certs.d', () => {
    const plan = planFor({
      hosts: { node1: hostOf('hand-made') },
      cluster: clusterOf('one-node'),
      vars: { registries: [{ host: MAIN, ca: mainCa }] },
    });
    expect(plan.changes()).toMatchObject(UNTOUCHED);
  });

  test("by someone's edit that waits for a restart, unless a declared key may hang on it", () => {
    const edited = (vars) => member({}, vars, { edited: `${IMPORT}\n` }).steps.containerd.outdated;
    expect([edited({}), edited({ containerd_extra_config: 'oom_score = -500' })]).toEqual([false, true]);
  });
});

describe("someone else's config", () => {
  test('keeps every key that is not declared, and its unit gets a drop-in', () => {
    const plan = member({}, { containerd_extra_config: 'oom_score = -10' });
    expect(toml(plan)).toEqual({ ...parse(TUNED[CONFIG]), oom_score: -10 });
    expect(Object.keys(plan.written())).toEqual([CONFIG, DROP_IN]);
    expect(plan.written()[DROP_IN]).not.toContain('ExecStart=');
    expect(plan.steps.containerd.backups).toEqual([CONFIG]);
  });

  test('is left as it was once the keys leave the inventory, in whatever order they came', () => {
    const choices = {
      containerd_extra_config: fc.constantFrom(
        'oom_score = 1',
        '[debug]\nlevel = "warn"',
        'imports = ["/etc/more.toml"]',
      ),
      containerd_default_runtime: fc.constantFrom('runsc', 'runc'),
      container_runtimes: fc.constantFrom(
        { runsc: { runtime_type: 'x.y.v1', options: { A: 1 } } },
        { twin: { runtime_type: 'io.containerd.runc.v2' } },
      ),
      registries: fc.constantFrom(
        [{ host: THIRD, username: 'u', password: 'a "b"\n#\u007f' }],
        [{ host: 'docker.io', username: 'u', password: 'p' }],
      ),
    };
    fc.assert(
      fc.property(fc.array(fc.record(choices, { requiredKeys: [] }), { maxLength: 3 }), (inventories) => {
        let files = {};
        for (const vars of [...inventories, {}]) {
          files = member(files, vars).after();
          expect(member(files, vars).changes()).toMatchObject(UNTOUCHED);
        }
        expect(parse(files[CONFIG] ?? TUNED[CONFIG])).toEqual(parse(TUNED[CONFIG]));
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  test('keeps what its owner adds later, beside a key of tsplay that goes', () => {
    const { [CONFIG]: text } = member({}, { containerd_extra_config: '[debug]\nlevel = "warn"' }).after();
    const plan = member({ [CONFIG]: text.replace('[debug]', '[debug]\nformat = "json"') });
    expect(toml(plan).debug).toEqual({ format: 'json' });
    expect(plan.steps.containerd.backups).toEqual([]);
  });

  test('with a record of a later format is not guessed at', () => {
    const { [CONFIG]: text } = member({}, { containerd_extra_config: 'oom_score = 1' }).after();
    expect(() => member({ [CONFIG]: text.replace('format 1', 'format 2') })).toThrow(/not a record of format 1/);
  });

  test.each([
    ['1', '[plugins.cri]\nsandbox_image = "a"', ['plugins', 'cri', 'registry', 'configs']],
    ['none', '', ['plugins', CRI, 'registry', 'configs']],
    ['3', 'version = 3', ['plugins', 'io.containerd.cri.v1.images', 'registry', 'configs']],
  ])('of format %s gets a login where that format has it', (_, text, key) => {
    const registries = [{ host: 'a.test', username: 'u', password: 'p' }];
    expect(toml(member({ [CONFIG]: text }, { registries }, { dump: answers.dump.out }))).toHaveProperty(
      [...key, 'a.test', 'auth', 'password'],
      'p',
    );
  });

  test('that names no runtime keeps runc when it gets one', () => {
    const plan = member(
      { [CONFIG]: 'version = 2' },
      { container_runtimes: { twin: { runtime_type: 'io.containerd.runc.v2' } } },
    );
    const runc = { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } };
    expect(toml(plan).plugins[CRI].containerd.runtimes).toEqual({ runc, twin: runc });
  });

  test('is pinned to the data root that runs, with a warning, if it was edited since', () => {
    const plan = member({}, {}, { edited: `${CONFIG}\n`, openRoot: '/mnt/running\n' });
    expect(toml(plan).root).toBe('/mnt/running');
    expect(plan.warnings.node).toEqual([expect.stringContaining('it runs with /mnt/running, and keeps that')]);
  });

  test('is replaced when it is discarded, and on a new node', () => {
    const discarded = member({}, { containerd_discard: CONFIG });
    const fresh = planNewNode({}, { ...hostOf('blank'), containerd: hostOf('tuned').containerd });
    for (const plan of [discarded, fresh]) {
      expect(plan.files()[CONFIG]).toMatch(/^# Written by tsplay/);
      expect(plan.files()[CONFIG]).not.toContain('runsc');
      expect(plan.changes()).toMatchObject({ foreign: expect.arrayContaining([CONFIG]), paths: [CONFIG, DROP_IN] });
    }
  });
});

describe('registries', () => {
  const capabilities = ['pull', 'resolve'];
  const hostsToml = (host) => `${CERTS}/${host}/hosts.toml`;
  const added = { registries: [{ host: 'new.example.test', plain_http: true }] };

  test('that stand inline move to certs.d with the first entry that needs it, and logins stay', () => {
    const plan = member({}, added);
    expect(toml(plan).plugins[CRI].registry).toEqual({
      config_path: CERTS,
      configs: { [THIRD]: { auth: { auth: btoa('lab:lab-password') } } },
    });
    expect(toml(plan, hostsToml('mirrored.example.test'))).toEqual({
      server: 'https://mirrored.example.test',
      host: { [`http://${SECOND}`]: { capabilities } },
    });
    expect(toml(plan, hostsToml(THIRD))).toEqual({ server: `https://${THIRD}`, ca: '/etc/ssl/third.pem', host: {} });
    expect(member(plan.after(), added).changes()).toMatchObject(UNTOUCHED);
    expect(member(plan.after()).changes().paths).toEqual([hostsToml('new.example.test')]);
  });

  test('move with a wildcard, a path, a client certificate and an endpoint that is the registry itself', () => {
    const registry = {
      mirrors: {
        '*': { endpoint: ['all.test'] },
        'docker.io': { endpoint: ['https://m.test/v2/hub', 'https://registry-1.docker.io'] },
        'a.test': { endpoint: ['http://a.test'] },
      },
      configs: { 'm.test': { tls: { cert_file: '/c', key_file: '/k', insecure_skip_verify: true } } },
    };
    const plan = member({ [CONFIG]: stringify({ version: 2, plugins: { [CRI]: { registry } } }) }, added);
    expect(toml(plan, hostsToml('_default'))).toEqual({ host: { 'https://all.test': { capabilities } } });
    expect(toml(plan, hostsToml('a.test'))).toEqual({ server: 'http://a.test', host: {} });
    expect(toml(plan, hostsToml('docker.io')).host).toEqual({
      'https://m.test/v2/hub': { capabilities, override_path: true, client: [['/c', '/k']], skip_verify: true },
    });
    expect(toml(plan, hostsToml('new.example.test'))).toEqual({
      server: 'http://new.example.test',
      host: { 'https://all.test': { capabilities } },
    });
  });

  test('never choose a path by a name from the host', () => {
    const text = `version = 2\n[plugins."${CRI}".registry.mirrors."../../cron.d"]\nendpoint = ["a.test"]`;
    const plan = member({ [CONFIG]: text }, added);
    expect(plan.refusals).toEqual([expect.stringContaining('"../../cron.d"')]);
    expect(Object.keys(plan.files()).join()).not.toContain('cron');
  });

  describe("in someone else's hosts.toml", () => {
    const path = hostsToml('docker.io');
    const theirs =
      '[host."https://b.test"]\nca = "b.crt"\n[host."https://b.test".header]\nAuthorization = ["Bearer their-token"]\n[host."https://a.test"]\n';
    const files = { [CONFIG]: PLAIN, [path]: theirs };
    const mirrors = (...list) => ({ registries: [{ host: 'docker.io', mirrors: list }] });

    test('stay beside a login, and as they are if they lead as declared', () => {
      expect(
        member(files, { registries: [{ host: 'docker.io', username: 'u', password: 'p' }] }).changes().paths,
      ).toEqual([CONFIG, DROP_IN]);
      expect(member(files, mirrors('b.test:443/')).changes()).toMatchObject(UNTOUCHED);
    });

    test('come after the declared mirrors, and first again when those go', () => {
      const plan = member(files, mirrors('c.test', 'a.test'));
      expect(Object.keys(toml(plan, path).host)).toEqual(['https://c.test', 'https://a.test', 'https://b.test']);
      expect(toml(plan, path).host['https://b.test']).toMatchObject({ ca: `${CERTS}/docker.io/b.crt`, header: {} });
      expect(member(plan.after(), mirrors('c.test', 'a.test')).changes()).toMatchObject(UNTOUCHED);
      expect(Object.keys(toml(member(plan.after()), path).host)).toEqual(['https://b.test', 'https://a.test']);
    });

    test("get a CA in the registry's own table, which then checks certificates", () => {
      const own = {
        [CONFIG]: PLAIN,
        [hostsToml('r.test')]: 'server = "https://r.test"\n[host."https://r.test"]\nskip_verify = true\n',
      };
      const plan = member(own, { registries: [{ host: 'r.test', ca: mainCa }] });
      const ca = `${CERTS}/r.test/tsplay-ca.crt`;
      expect(toml(plan, hostsToml('r.test')).host).toEqual({ 'https://r.test': { ca, skip_verify: false } });
      expect(plan.written()[ca]).toBe(mainCa);
    });

    test('that is not TOML stop the run, unless it is discarded', () => {
      const broken = (more) => member({ ...files, [path]: '[' }, { ...mirrors('c.test'), ...more });
      expect(broken({}).refusals).toEqual([
        expect.stringMatching(/docker.io\/hosts.toml cannot be kept.*containerd_discard/),
      ]);
      expect(broken({ containerd_discard: [path] })).toMatchObject({
        refusals: [],
        steps: { containerd: { registries: { hosts: ['docker.io'] } } },
      });
    });

    test('give up their secrets to the mask', () => {
      const { host } = member(
        { [path]: `${theirs}[host."https://u:in-a-url@c.test"]\n` },
        {},
        { environment: 'https_proxy=http://u:of-the-proxy@p.test\n' },
      );
      expect(secretsIn(host.containerd)).toEqual(
        expect.arrayContaining([
          'Bearer their-token',
          'in-a-url',
          'of-the-proxy',
          'lab-password',
          btoa('lab:lab-password'),
        ]),
      );
    });
  });

  test('in another folder stay in use after certs.d', () => {
    const text = PLAIN.replace(CERTS, '/etc/docker/certs.d');
    expect(toml(member({ [CONFIG]: text }, added)).plugins[CRI].registry.config_path).toBe(
      `${CERTS}:/etc/docker/certs.d`,
    );
  });
});

test("keys that were added to tsplay's own config are named when they go, but not those that a new format moves", () => {
  const of = (vars) => planMember(vars).files()[CONFIG];
  const edited = `${of({})}\n[metrics]\naddress = "127.0.0.1:1338"\n`;
  expect(droppedKeys(edited, of({ containerd_version: '2.1.4', registries: [] }))).toEqual(['metrics.address']);
});

test('a diff hides logins that nothing has declared', () => {
  const before = 'auth = "bGFiOmxhYi1wYXNzd29yZA=="\nendpoint = ["https://u:s3cr@t@m.test/x"]\nauth: basic\n';
  expect(maskDiff({ before, after: '' }, (text) => text).before).toBe(
    'auth = ********\nendpoint = ["https://u:********@m.test/x"]\nauth: basic\n',
  );
});

describe('what cannot be kept, or would not run, stops the run', () => {
  test('a config that is not TOML, even with a declared data root', () => {
    const broken = (vars) =>
      member({ [CONFIG]: 'a = 1\n[' }, { containerd_root: '/data', ...vars }, { dump: { rc: 1, out: '', err: 'no' } })
        .refusals;
    expect(broken({})).toEqual([expect.stringMatching(/config.toml cannot be read.*line 2.*containerd_discard/)]);
    expect(broken({ containerd_discard: CONFIG })).toEqual([]);
  });

  test('an import that overrides a declared key, which is a difference', () => {
    const vars = { containerd_extra_config: '[metrics]\naddress = "127.0.0.1:9"' };
    expect(member({}, vars)).toMatchObject({
      refusals: [expect.stringContaining(`${IMPORT} is imported, and overrides metrics.address`)],
      differences: [{ key: 'metrics.address', declared: '127.0.0.1:9', running: '127.0.0.1:1338' }],
    });
    const other = '/etc/containerd/site/other.toml';
    const discarded = member({ [other]: '' }, { ...vars, containerd_discard: IMPORT });
    expect([discarded.refusals, toml(discarded).imports]).toEqual([[], [other]]);
  });

  test('an import that under 1.x replaces the table of a declared key', () => {
    const files = { [IMPORT]: `version = 2\n[plugins."${CRI}"]\nenable_selinux = true` };
    const vars = { registries: [{ host: 'a.test', username: 'u', password: 'hidden-word' }] };
    const { refusals } = member(files, vars);
    expect(refusals[0]).toContain('under containerd 1.x replaces the whole table');
    expect(refusals.join()).not.toContain('hidden-word');
    expect(member(files, { ...vars, containerd_version: '2.1.4' }).refusals).toEqual([]);
  });

  test("an import that overrides a declared key of tsplay's own config", () => {
    const text = 'version = 3\n[plugins."io.containerd.cri.v1.images".pinned_images]\nsandbox = "theirs"';
    const host = hostOf('control-plane-2.x', {
      configs: (out) => out + encoded([['/etc/containerd/conf.d/gpu.toml', text]]),
    });
    const { refusals } = planFor({ hosts: { node1: host }, cluster: clusterOf('two-nodes'), vars: SETTINGS });
    expect(refusals).toEqual([
      expect.stringMatching(/gpu.toml is imported, and overrides .*sandbox, which containerd_sandbox_image/),
    ]);
  });

  test.each([
    `[plugins."${CRI}"]\nmax_downloads = 9`,
    '[plugins."io.containerd.cri.v1.images"]\nsnapshotter = "zfs"',
    'oom = false',
  ])('extra TOML that is in the file and has no effect (%#)', (containerd_extra_config) => {
    const files = member({}, { containerd_extra_config }).after();
    expect(member(files, { containerd_extra_config }, { dump: answers.dump.out }).refusals).toEqual([
      expect.stringContaining('has no effect'),
    ]);
  });

  test.each([
    ['[plugins.cri]\nsandbox_image = "a"', 'of format 1'],
    [
      `version = 2\n[plugins."${CRI}".containerd.runtimes.old]\nruntime_type = "io.containerd.runc.v1"`,
      'its runtime old',
    ],
  ])('a config that containerd 2.x cannot run (%#)', (text, reason) => {
    expect(member({ [CONFIG]: text }, { containerd_version: '2.1.4' }, { dump: answers.dump.out }).refusals).toEqual([
      expect.stringContaining(reason),
    ]);
  });

  test("someone else's registries.yaml under k3s", () => {
    const host = hostOf('k3s-server', { stamps: (out) => out.replace(/(registries.yaml\t).*/, '$1mirrors:') });
    const refusals = (vars) =>
      planFor({
        hosts: { node1: host },
        cluster: clusterOf('k3s-cluster'),
        vars: { ...SETTINGS, kubernetes_distribution: 'k3s', ...vars },
      }).refusals;
    expect(refusals({})).toEqual([expect.stringContaining('containerd_discard')]);
    expect(refusals({ containerd_discard: '/etc/rancher/k3s/registries.yaml' })).toEqual([]);
  });
});

test('a new version runs with the flags of their unit, and takes inline TLS along since 2.x ignores it', () => {
  const plan = member({}, { containerd_version: '2.1.4' });
  expect(plan.written()[DROP_IN]).toContain('ExecStart=\nExecStart="/usr/local/bin/containerd" "--log-level" "info"\n');
  expect(toml(plan, `${CERTS}/${MAIN}/hosts.toml`).ca).toBe('/root/registry-ca.crt');
  const next = member(plan.after(), {}, { program: '/usr/local/bin/containerd\ncontainerd x v2.1.4 0\n' });
  expect(next.changes()).toMatchObject(UNTOUCHED);
});

test("a cgroup driver that is not the kubelet's is kept, and said", () => {
  const plan = member({}, {}, { dump: (out) => out.replaceAll('SystemdCgroup = true', 'SystemdCgroup = false') });
  expect(plan.changes()).toMatchObject(UNTOUCHED);
  expect(plan.warnings.node).toEqual([
    expect.stringContaining("cgroup driver is cgroupfs and the kubelet's is systemd"),
  ]);
});

describe('the sandbox image', () => {
  const image = (plan) => plan.steps.containerd.settings.sandbox_image;
  const on = (sandboxImage, vars = {}) =>
    image(planNewNode(vars, hostOf('blank'), { cluster: { ...clusterOf('one-node'), sandboxImage } }));

  test("is a member's own, and on a new node the control plane's", () => {
    expect(image(planMember({ containerd_sandbox_image: null, kubernetes_version: '1.36.0' }))).toBe(
      `${MAIN}/pause:3.10.1`,
    );
    expect(on('sealos.hub:5000/pause:3.9')).toBe('sealos.hub:5000/pause:3.9');
    expect(on('sealos.hub:5000/pause:3.9', { kubernetes_image_repository: 'a.test' })).toBe('a.test/pause:3.10.1');
  });

  test.each([
    ['1.23.1', '3.6'],
    ['1.24.1', '3.7'],
    ['1.25.1', '3.8'],
    ['1.30.1', '3.9'],
    ['1.33.1', '3.10'],
    ['1.35.1', '3.10.1'],
    ['1.36.0', '3.10.2'],
  ])("is otherwise kubeadm's for %s", (kubernetes_version, tag) =>
    expect(on('', { kubernetes_version })).toBe(`${MAIN}/pause:${tag}`),
  );
});

describe('a proxy', () => {
  const url = 'http://u:p$a"s@192.0.2.9:3128';
  const vars = { node_https_proxy: url, node_no_proxy: ['.corp.test'] };
  const direct =
    'localhost,127.0.0.1,::1,node2,10.77.0.12,10.77.0.0/24,10.77.0.11,10.244.0.0/16,10.96.0.0/12,.svc,.cluster.local,.corp.test';

  test("reaches containerd through a file of root's, and the package manager, with a list that no join changes", () => {
    const plan = planNewNode(vars);
    expect(plan.files()[PROXY_FILE]).toContain(
      `HTTPS_PROXY="http://u:p\\$a\\"s@192.0.2.9:3128"\nNO_PROXY="${direct}"\n`,
    );
    expect(plan.files()[DROP_IN]).toMatch(/\[Service\]\nEnvironmentFile=\S+tsplay-proxy.env\n$/);
    expect(plan.steps.os.environment).toEqual({ https_proxy: url, no_proxy: direct });
    expect(planNewNode(vars, hostOf('blank'), { cluster: { ...clusterOf('one-node'), nodes: [] } }).files()).toEqual(
      plan.files(),
    );
  });

  test('of their own stays if it is the declared one, and otherwise its exceptions do', () => {
    const environment = `https_proxy=${url}\nNO_PROXY=.corp.test,theirs.test\n`;
    expect(member({}, vars, { environment }).changes()).toMatchObject(UNTOUCHED);
    const plan = member({}, { ...vars, node_no_proxy: ['more.test'] }, { environment });
    expect(plan.written()[PROXY_FILE]).toMatch(/NO_PROXY=.*,more.test,.corp.test,theirs.test"/);
  });

  test('is judged by the process, and goes with a restart', () => {
    const files = member({}, vars).after();
    const environment = `HTTPS_PROXY=${url}\nNO_PROXY=${direct.replace('node2,10.77.0.12,10.77.0.0/24,10.77.0.11', 'node1,10.77.0.11,10.77.0.0/24')}\n`;
    expect(member(files, vars, { environment }).changes()).toMatchObject(UNTOUCHED);
    expect(member(files, vars).steps.containerd.outdated).toBe(true);
    const gone = member(files, {}, { environment });
    expect([gone.changes().undeclared, gone.steps.containerd.outdated]).toEqual([[PROXY_FILE], true]);
  });
});
