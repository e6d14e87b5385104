// These only load the bundled playbooks. Nothing connects: each run is a check of syntax, or is refused before it would.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { apiServerFiles } from '../../src/cluster/reconfigure/api-server.js';
import { settingMeant } from '../../src/cluster/settings/near-miss.js';
import { settingsReference } from '../../src/cluster/settings/reference.js';
import { registryOf } from '../../src/cluster/settings/registries.js';
import { inventorySchema } from '../../src/cluster/settings/schema.js';
import { SECTIONS, TABLE } from '../../src/cluster/settings/table.js';
import { load } from '../../src/load/prepare.js';
import { newKey, sign } from '../../src/modules/certificates/sign.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { tsplay, workspace } from '../support/cli.js';

async function selfSigned(days: number): Promise<{ cert: string; key: string }> {
  const key = await newKey('ecdsa');
  const cert = await sign({ commonName: 'example', names: [], usages: [], isCa: true, days }, key);
  return { cert, key: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

const [good, other, expired] = await Promise.all([selfSigned(30), selfSigned(30), selfSigned(-0.001)]);
const HOSTS = 'kube_control_plane: { hosts: { control1: { ansible_host: 127.0.0.1, ansible_port: 1 } } }\n';
const host = 'a.test';

async function said(vars: object, playbook = 'add-node', { willRun = true, hosts = HOSTS } = {}): Promise<string[]> {
  const folder = workspace({
    'hosts.yaml': hosts,
    'group_vars/all.yaml': JSON.stringify(vars),
    'ca.crt': good.cert.replaceAll('\n', '\r\n'),
  });
  const { resolver } = await load(
    { playbook: `playbooks/${playbook}.yaml`, inventory: [join(folder, 'hosts.yaml')] },
    { willRun },
  );
  return resolver.loader.problems.all.map(({ severity, message, fix }) => `${severity}: ${message}. ${fix}`);
}

describe('a certificate', () => {
  const [one, two] = [good.cert.trim(), other.cert.trim()];
  const bundle = `${one}\n${two}`;

  test.each([
    ["Windows' line endings", bundle.replaceAll('\n', '\r\n')],
    ['carriage returns alone', bundle.replaceAll('\n', '\r')],
    ['spaces around its lines', bundle.replaceAll('\n', ' \n  ')],
    ['no newline before the next one', one + two],
    ['a private key beside it', `${one}\n${good.key}${two}\n${other.key}`],
  ])('with %s reaches the host as plain PEM', (_, saved) => {
    const entry = { host, ca_file: 'saved.pem', client_cert: saved };
    expect(registryOf(entry, () => saved)).toMatchObject({ ca: bundle, client_cert: bundle });
    const files = apiServerFiles({ audit_policy: {}, oidc: { ca_file: 'saved.pem' } }, () => saved);
    expect(Object.values(files)).toEqual([`${bundle}\n`]);
  });

  test('and its key may be one file', async () => {
    const both = `${one}\n${good.key}`;
    expect(await said({ registries: [{ host, client_cert: both, client_key: both }] })).toEqual([]);
  });
});

const ISSUER = { issuer_url: 'https://a.test', client_id: 'a' };

test.each<[object, RegExp]>([
  [{ audit_policy: { level: 'Metadata' } }, /audit_policy needs a list of "rules"/],
  [{ audit_log_path: '/var/audit.log' }, /a folder of its own/],
  [{ oidc: { ...ISSUER, issuer_url: 'http://a.test' } }, /oidc.issuer_url .*https/],
  [{ oidc: { ...ISSUER, group_claim: 'g' } }, /Did you mean "groups_claim"/],
  [{ oidc: { ...ISSUER, ca_file: 'absent.crt' } }, /no such file/],
  [{ oidc: { ...ISSUER, ca: 'text' } }, /holds no certificate/],
  [{ encryption_secret: 'far-too-short' }, /^(?!.*far-too).*32 bytes in base64/],
  [{ kubernetes_distribution: 'k3s', oidc: ISSUER }, /oidc has no effect under k3s/],
])("the API server's setting %j is refused before any connection", async (vars, fault) => {
  expect(await said(vars, 'apply')).toEqual([expect.stringMatching(fault)]);
});

describe('settings', () => {
  test.each<object>([
    { registries: null, node_labels: null, node_taints: null, kubernetes_version: '' },
    {
      kube_version: 'v1.34.1',
      drain_timeout: '360s',
      kubeadm_patches: { enabled: false, source_dir: 'a', dest_dir: 'b' },
      skip_configure_os: 'yes',
      kubeadm_timeout: '600',
    },
    { node_labels: { 'node-role.kubernetes.io/gpu': '' }, node_taints: ['a/b=c:NoSchedule', 'd:NoExecute'] },
    { pod_subnet: '10.244.0.0/16,fd00:1::/56', service_subnet: '10.96.0.0/12,fd00:2::/112' },
    { registries: [{ host: '[2001:db8::1]:5000', ca_file: 'ca.crt', client_cert: good.cert, client_key: good.key }] },
    {
      registries: [
        { host, ca: `${expired.cert}\n${good.cert}`, username: 'u', password: 'p', mirrors: ['b.test:5000/v2/x'] },
      ],
    },
    {
      node_ip: '{{ ansible_facts.eth1.ipv4.address }}',
      pod_subnet: '{{ lookup "pipe" "false" }}',
      service_subnet: '10.0.0.0/8',
    },
  ])('that are sound, or that wait for the run, pass (%#)', async (vars) => {
    expect(await said(vars)).toEqual([]);
  });

  test.each<[object, string]>([
    [{ kubernetes_version: 1.3 }, 'kubernetes_version was read as a number'],
    [{ kube_version: 1.3 }, 'kube_version was read as a number'],
    [{ containerd_version: '1.7' }, 'Write all three parts'],
    [{ kubernetes_distribution: 'k0s' }, 'Use kubeadm, k3s or k8e'],
    [{ pod_subnet: '10.0.0.0' }, 'pod_subnet must be a subnet'],
    [{ pod_subnet: '10.0.0.0/33' }, 'pod_subnet must be a subnet'],
    [{ kube_pods_subnet: '10.0.0.0/8', service_subnet: 'fd00::/112,10.96.0.0/12' }, '10.96.0.0/12 overlaps pod_subnet'],
    [{ control_plane_endpoint: 'https://api' }, 'host:port'],
    [{ pod_network: 'builtin', pod_network_manifest: 'ca.crt' }, 'Keep one'],
    [{ ip: '300.1.1.1' }, 'ip must be an IP address'],
    [{ node_name: 'node_1' }, 'node_name must be'],
    [{ node_labels: { gpu: true } }, 'node_labels.gpu must be text'],
    [{ node_labels: { a: 'b c' } }, "not a label's value"],
    [{ node_labels: ['a=b'] }, 'must be a mapping'],
    [{ node_taints: ['--all'] }, 'key=value:Effect'],
    [{ node_taints: 'a:NoSchedule' }, 'must be a list'],
    [{ node_taints: ['a=1:NoSchedule', 'a=2:NoSchedule'] }, 'two values'],
    [{ kubelet_extra_args: { '--v': 2 } }, 'without dashes'],
    [{ hosts_entries: { '192.0.2.10': 'api' } }, 'must be an IP address'],
    [{ preflight_skip: ['port'] }, 'preflight_skip[0] is "port"'],
    [{ containerd_root: 'data' }, 'absolute path'],
    [{ containerd_restart_batch: -1 }, '0 or more'],
    [{ containerd_extra_config: '[plugins' }, 'not TOML'],
    [{ kubeadm_patches: { target: 'etcd' } }, 'must be a list'],
    [{ kubeadm_patches: { enabled: true, source_dir: '/absent' } }, 'source_dir cannot be read'],
    [{ kubeadm_patches: [{ target: 'apiserver', patch: {} }] }, 'kubeadm_patches[0].target'],
    [{ registry_check_images: ['--help'] }, "an image's name"],
    [{ registries: { host } }, 'registries must be a list'],
    [{ registries: [host] }, 'registries[0] must be a mapping'],
    [{ registries: [{ plain_http: true }] }, 'needs "host"'],
    [{ registries: [{ host }, { host }] }, 'more than once'],
    [{ registries: [{ host: 'docker.io' }, { host: 'index.docker.io' }] }, 'more than once'],
    [
      { registries: ['docker.io', 'registry-1.docker.io'].map((host) => ({ host, username: host, password: 'p' })) },
      'another login',
    ],
    [{ registries: [{ host: '_default', username: 'u', password: 'p' }] }, 'would never be used'],
    [{ registries: [{ host: '_default', plain_http: true }] }, 'has no effect'],
    [{ registries: [{ host: 'https://a.test' }] }, 'no scheme or path'],
    [{ registries: [{ host: '../etc' }] }, 'no scheme or path'],
    [{ registries: [{ host, mirror: [] }] }, 'Did you mean "mirrors"?'],
    [{ registries: [{ host, username: 'u', password: 123456 }] }, 'password must be text'],
    [{ registries: [{ host, username: 'u' }] }, 'both username and password'],
    [{ registries: [{ host, plain_http: 'maybe' }] }, 'plain_http must be true or false'],
    [{ registries: [{ host, mirrors: ['ftp://b.test'] }] }, 'mirrors[0] must be a URL'],
    [{ registries: [{ host, ca_file: 'absent.crt' }] }, 'absent.crt, which is missing'],
    [{ registries: [{ host, ca: 'ca.crt' }] }, "a file's name in ca_file"],
    [{ registries: [{ host, ca: good.cert, ca_file: 'ca.crt' }] }, 'Keep one'],
    [{ registries: [{ host, ca: expired.cert }] }, 'ca expired on'],
    [{ registries: [{ host, ca: `${good.cert}\n${other.cert.slice(0, 200)}` }] }, 'is cut off'],
    [{ registries: [{ host, ca: good.key }] }, 'is not a PEM certificate'],
    [{ registries: [{ host, ca_file: 'hosts.yaml' }] }, 'openssl x509 -inform der'],
    [{ registries: [{ host, client_cert: expired.cert, client_key: expired.key }] }, 'client_cert expired on'],
    [{ registries: [{ host, client_cert: good.cert, client_key: other.key }] }, 'does not match'],
    [{ registries: [{ host, client_cert: good.cert, client_key: good.cert }] }, 'must be a PEM private key'],
    [{ registries: [{ host, client_cert: good.cert }] }, 'both a client certificate and its key'],
  ])('that are wrong give one error (%#)', async (vars, message) => {
    const lines = await said(vars);
    expect(lines).toEqual([expect.stringContaining(message)]);
    expect(lines[0]).toMatch(/^error/);
    expect(lines[0]).not.toMatch(/123456|PRIVATE KEY|undefined/);
  });

  test.each([
    ['remove-node', 'remove_nodes names no node'],
    ['upgrade-cluster', 'kubernetes_version is not set'],
  ])('that %s needs are asked for by a run, and not by lint', async (playbook, message) => {
    expect(await said({}, playbook)).toEqual([expect.stringContaining(message)]);
    expect(await said({}, playbook, { willRun: false })).toEqual([]);
  });

  test('are checked only where they are read', async () => {
    expect(await said({ remove_nodes: 'node1', registries: [{ host, ca: expired.cert }] }, 'remove-node')).toEqual([]);
    const stacked = { hosts: `${HOSTS}etcd: { hosts: { control1: } }\n` };
    expect(await said({ etcd_version: 3.5 }, 'create-cluster', stacked)).toEqual([]);
    expect(await said({ etcd_version: 3.5, etcd_external: true }, 'create-cluster', stacked)).toEqual([
      expect.stringContaining('etcd_version'),
    ]);
  });
});

describe('the commands', () => {
  const inventory = `${HOSTS}all:
  vars:
    kubernetes_version: 1.30
    node_label: { disk: ssd }
    pod_subnet: 10.0.0.0/8
    service_subnet: 10.96.0.0/12
    registries:
      - host: a.test
      - host: b.test
        insecure: true
`;

  test.each([['run'], ['run', '--syntax-check'], ['lint']])(
    '%s lists every fault with its line, and exits with 1 (%#)',
    async (...command) => {
      const { code, stdout, stderr } = await tsplay([...command, 'playbooks/add-node.yaml', '-i', 'hosts.yaml'], {
        cwd: workspace({ 'hosts.yaml': inventory }),
      });
      expect(code).toBe(1);
      for (const line of [
        /hosts.yaml:4:5: error: kubernetes_version was read as a number/,
        /hosts.yaml:5:5: warning: "node_label" is not a setting/,
        /hosts.yaml:7:5: error: service_subnet 10.96.0.0\/12 overlaps/,
        /hosts.yaml:11:9: error: registries\[1\].insecure is not a known key/,
      ])
        expect(stdout + stderr).toMatch(line);
    },
  );

  test("vars gives a setting's final value under tsplay's name, and the variable that it came from", async () => {
    const cwd = workspace({ 'hosts.yaml': `${HOSTS}all: { vars: { kube_version: v1.34.3 } }\n` });
    const names = ['kubernetes_version', 'drain_timeout'];
    const { stdout } = await tsplay(
      ['vars', 'control1', ...names, '-i', 'hosts.yaml', '--playbook', 'playbooks/add-node.yaml', '--explain'],
      { cwd },
    );
    expect(stdout).toMatch(
      /^drain_timeout: 300\n.*default of the setting.*\nkubernetes_version: v1.34.3\n.*kube_version/,
    );
  });
});

describe('a name that is nearly a setting', () => {
  test.each([
    ['node_label', 'node_labels'],
    ['registry', 'registries'],
    ['host_entries', 'hosts_entries'],
    ['kubernets_version', 'kubernetes_version'],
    ['containerd_verison', 'containerd_version'],
    ['kubernetesVersion', 'kubernetes_version'],
    ['controlplane_endpoint', 'control_plane_endpoint'],
  ])('such as %s is taken for %s', (name, meant) => {
    expect(settingMeant(name, Object.keys(TABLE))).toBe(meant);
  });

  test.each([
    'node_id',
    'node_role',
    'cluster_size',
    'registry_enabled',
    'crun_version',
    'helm_version',
    'pod_subnet_size',
    'kube_version',
  ])("is not %s, which is the user's own", (name) => {
    expect(settingMeant(name, Object.keys(TABLE))).toBeUndefined();
  });

  test('gets no warning if something reads it', async () => {
    expect(await said({ registry: host })).toEqual([
      expect.stringMatching(/^warning: "registry".*Did you mean "registries"/),
    ]);
    expect(await said({ registry: host, registries: [{ host: '{{ registry }}' }] })).toEqual([]);
  });
});

describe('the table', () => {
  const valid = new Ajv({ strict: false }).compile(inventorySchema(TABLE));

  test('gives a schema that takes inventories, files of variables and templates', async () => {
    expect(JSON.parse((await tsplay(['schema', '--inventory'])).stdout)).toEqual(inventorySchema(TABLE));
    for (const document of [
      parse(readFileSync(join(packageRoot, 'examples/inventory.yaml'), 'utf8')),
      {
        registries: [{ host: '{{ mine }}', plain_http: '{{ flag }}' }],
        kubeadm_timeout: '{{ 2 * 60 }}',
        mine: { hosts: ['a'] },
      },
      { registries: { hosts: { harbor: null } } },
    ])
      expect(valid(document), JSON.stringify(valid.errors)).toBe(true);
  });

  test.each<object>([
    { kubernetes_version: 1.3 },
    { registries: [{ host, insecure: true }] },
    { node_taints: ['gpu'] },
  ])('gives a schema that refuses %j at every level', (vars) => {
    const places = [vars, { all: { vars } }, { all: { children: { kube_node: { hosts: { node1: vars } } } } }];
    expect(places.map((document) => valid(document))).toEqual([false, false, false]);
  });

  test('gives docs/settings.md (npm run docs rewrites it)', () => {
    expect(readFileSync(join(packageRoot, 'docs/settings.md'), 'utf8')).toBe(settingsReference(SECTIONS));
  });
});
