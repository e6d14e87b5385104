import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { authority } from '../../lab/build/certificates.js';
import { recorded } from '../situation.js';
import { adopt } from './adopted.js';
import { CRI, listed, USES_CERTS_DIR } from './machines.js';

const CERTS = '/etc/containerd/certs.d';
const SANDBOX = 'registry.lab.test:5000/pause:3.10.1';
const pem = { ca: '', other: '', cert: '', key: '' };

beforeAll(async () => {
  const [first, second] = [await authority('first'), await authority('second')];
  const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
  Object.assign(pem, {
    ca: read(first, 'ca.crt'),
    other: read(second, 'ca.crt'),
    cert: read(first, 'client.crt'),
    key: read(first, 'client.key'),
  });
});

const inSettings = (from: string, to: string) => ({ settings: (out: string) => out.replace(from, to) });

test('a plain cluster gives what it is, and no default', async () => {
  const { newcomer, findings, notes, texts, inventory } = await adopt([{}, {}]);
  expect([findings, notes]).toEqual([[], []]);
  expect(newcomer).toEqual({
    kubernetes_version: '1.34.3',
    kubernetes_image_repository: 'registry.lab.test:5000',
    control_plane_endpoint: '10.77.0.11:6443',
    pod_network: 'none',
    containerd_sandbox_image: SANDBOX,
  });
  expect(Object.keys(texts)).toEqual(['group_vars/all/cluster.yaml', 'inventory.yaml']);
  expect([inventory.groupsOf('node1'), inventory.groupsOf('node2')]).toEqual([
    ['k8s_cluster', 'kube_control_plane'],
    ['k8s_cluster', 'kube_node'],
  ]);
});

test('what all share goes to all, what the workers share to theirs, and the rest to its host', async () => {
  const worker = (...kubelet: string[]) => ({
    top: 'root = "/data/c"',
    kubelet: ['--v=2', '--max-pods=200', ...kubelet],
  });
  const { draft, findings, varsOf } = await adopt([
    { kubelet: ['--v=2'] },
    worker(),
    worker('--rotate-server-certificates'),
  ]);
  expect(findings).toEqual([]);
  expect(draft.all.kubelet_extra_args).toEqual({ v: '2' });
  expect(draft.workers).toEqual({ containerd_root: '/data/c', kubelet_extra_args: { v: '2', 'max-pods': '200' } });
  expect(draft.hosts.map(({ vars }) => 'kubelet_extra_args' in vars)).toEqual([false, false, true]);
  expect(varsOf('node3').kubelet_extra_args).toEqual({
    v: '2',
    'max-pods': '200',
    'rotate-server-certificates': 'true',
  });
});

test("labels and taints are people's, not a controller's, and one node's are not handed to the next", async () => {
  const people = {
    disk: 'ssd',
    'node-role.kubernetes.io/ingress': '',
    'topology.kubernetes.io/zone': '007',
    'example.test/on': 'true',
  };
  const controllers = [
    'kubernetes.io/arch',
    'feature.node.kubernetes.io/cpu',
    'nvidia.com/gpu.count',
    'topology.rbd.csi.ceph.com/zone',
  ];
  const taints = ['node.kubernetes.io/unschedulable', 'node.cilium.io/agent-not-ready', 'gpu'].map((key) => ({
    key,
    effect: 'NoSchedule',
  }));
  const labels = { ...people, ...Object.fromEntries(controllers.map((key) => [key, 'x'])) };
  const { varsOf, newcomer, findings } = await adopt([{}, { labels, taints }]);
  expect([varsOf('node2').node_labels, varsOf('node2').node_taints, findings]).toEqual([
    people,
    ['gpu:NoSchedule'],
    [],
  ]);
  expect([newcomer.node_labels, newcomer.node_taints, varsOf('node1').node_taints]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a control plane without its taint takes pods', async () => {
  expect((await adopt([{ taints: [] }])).inventory.groupsOf('node1')).toContain('kube_node');
});

test('kubelet flags that would not work on another machine are named, and not declared', async () => {
  const kubelet = [
    '--node-ip=127.0.1.1',
    '--address=127.0.1.1',
    '--image-service-endpoint=unix:///run/shim.sock',
    '--root-dir=/data/k',
  ];
  const { newcomer, notes, findings } = await adopt([{ kubelet }]);
  expect([newcomer.kubelet_extra_args, findings]).toEqual([{ 'root-dir': '/data/k' }, []]);
  expect(notes).toEqual([expect.stringContaining('--address'), expect.stringContaining('--image-service-endpoint')]);
});

test('an external etcd is named, and gets no group', async () => {
  const external = inSettings(
    '  local:\\n    dataDir: /var/lib/etcd',
    '  external:\\n    endpoints: [https://192.0.2.7:2379]',
  );
  const { inventory, notes, findings, texts } = await adopt([{}], external);
  expect([inventory.hasGroup('etcd'), findings]).toEqual([false, []]);
  expect(notes).toEqual([expect.stringContaining('https://192.0.2.7:2379')]);
  expect(texts['group_vars/all/cluster.yaml']).toContain(`# - ${notes[0]}`);
});

test('in the middle of an upgrade no version is declared', async () => {
  const { newcomer, notes, findings } = await adopt([{}, { version: 'v1.33.7' }]);
  expect([newcomer.kubernetes_version, findings, notes]).toEqual([
    undefined,
    [],
    [expect.stringContaining('v1.34.3, v1.33.7')],
  ]);
});

test("of /etc/hosts, a new node gets the cluster's names and those that all agree on", async () => {
  const shared =
    '192.0.2.5 registry.lab.test\n192.0.2.6 nfs.example.test # files\n127.0.1.2 node2 node2.cluster.local\n192.0.2.12 node2.lan\n';
  const nodes = [
    { address: '192.0.2.11', etcHosts: `${shared}192.0.2.11 apiserver.cluster.local\n192.0.2.9 only-here\n` },
    { address: '192.0.2.12', etcHosts: `${shared}10.103.97.2 apiserver.cluster.local\n` },
  ];
  const { newcomer } = await adopt(nodes, inSettings('10.77.0.11:6443', 'apiserver.cluster.local:6443'));
  expect(newcomer.hosts_entries).toEqual({
    'apiserver.cluster.local': '192.0.2.11',
    'registry.lab.test': '192.0.2.5',
    'nfs.example.test': '192.0.2.6',
  });
});

test('runtimes and a proxy are declared, and the password of the proxy is a secret', async () => {
  const config = `[${CRI}.containerd]\ndefault_runtime_name = "runsc"\n[${CRI}.containerd.runtimes.runsc]\nruntime_type = "io.containerd.runsc.v1"\nruntime_root = ""\noptions = { TypeUrl = "o" }\n`;
  const environment = [
    'https_proxy=http://me:s3cret@proxy.example.test:3128',
    'NO_PROXY=localhost, 127.0.1.1,10.96.0.0/12,.corp.test',
  ];
  const { newcomer, findings, texts, notes } = await adopt([
    { config: `${config}[metrics]\naddress = ":1338"\n`, environment },
  ]);
  expect(findings).toEqual([]);
  expect(newcomer.container_runtimes).toEqual({
    runsc: { runtime_type: 'io.containerd.runsc.v1', options: { TypeUrl: 'o' } },
  });
  expect(newcomer).toMatchObject({
    containerd_default_runtime: 'runsc',
    node_https_proxy: environment[0].slice(12),
    node_no_proxy: ['.corp.test'],
  });
  expect(Object.keys(texts).filter((path) => texts[path].includes('s3cret'))).toEqual(['group_vars/all/secrets.yaml']);
  expect(notes).toEqual([expect.stringContaining('runtime runsc'), expect.stringContaining('metrics.address')]);
});

describe('registries', () => {
  const inCertsDir = async (files: Record<string, string>, config = '') => {
    const named = Object.entries(files).map(([path, text]) => [path.startsWith('/') ? path : `${CERTS}/${path}`, text]);
    const found = await adopt([{ config: USES_CERTS_DIR + config, files: Object.fromEntries(named) }]);
    expect(found.findings).toEqual([]);
    return found;
  };

  test('as Kubespray writes them, with the registry as its own mirror', async () => {
    const { newcomer, notes } = await inCertsDir({
      'docker.io/hosts.toml':
        'server = "https://docker.io"\n[host."https://mirror.test"]\nskip_verify = true\n[host."https://registry-1.docker.io"]\ncapabilities = ["pull", "resolve"]\noverride_path = false\n',
      'plain.test:5000/hosts.toml':
        'server = "https://plain.test:5000"\n[host."http://plain.test:5000"]\ncapabilities = ["pull", "resolve", "push"]\n',
    });
    expect([newcomer.registries, notes]).toEqual([
      [
        { host: 'docker.io', mirrors: ['https://mirror.test'] },
        { host: 'plain.test:5000', plain_http: true },
        { host: 'mirror.test', mirror_only: true, skip_verify: true },
      ],
      [],
    ]);
  });

  test('with CAs and client certificates, wherever they lie', async () => {
    const { newcomer, texts } = await inCertsDir({
      'a.test_5000_/hosts.toml': 'ca = ["one.pem", "/etc/ssl/two.pem"]\nclient = "/etc/ssl/both.pem"\n[host]\n',
      'a.test_5000_/one.pem': pem.ca,
      '/etc/ssl/two.pem': pem.other,
      '/etc/ssl/both.pem': pem.key + pem.cert,
      ...{ 'b.test/ca.crt': pem.ca, 'b.test/me.cert': pem.cert, 'b.test/me.key': pem.key },
    });
    const client = { client_cert: pem.cert, client_key: pem.key };
    expect(newcomer.registries).toEqual([
      { host: 'a.test:5000', ca: pem.ca + pem.other, ...client },
      { host: 'b.test', ca: pem.ca, ...client },
    ]);
    expect(Object.keys(texts).filter((path) => texts[path].includes('PRIVATE'))).toEqual([
      'group_vars/all/secrets.yaml',
    ]);
  });

  test('inline, with a login in base64', async () => {
    const config = `[${CRI}.registry]
mirrors."docker.io".endpoint = ["https://harbor.test/v2/hub", "https://registry-1.docker.io"]
configs."harbor.test".tls.ca_file = "/etc/ssl/h.pem"
configs."registry-1.docker.io".auth.auth = "${Buffer.from('me:pass:word').toString('base64')}"\n`;
    const { newcomer, findings } = await adopt([{ config, files: { '/etc/ssl/h.pem': pem.ca } }]);
    expect([newcomer.registries, findings]).toEqual([
      [
        { host: 'docker.io', username: 'me', password: 'pass:word', mirrors: ['https://harbor.test/v2/hub'] },
        { host: 'harbor.test', ca: pem.ca },
      ],
      [],
    ]);
  });

  test.each([
    ['a header', '[host."https://m.test".header]\nAuthorization = "Basic hush-hush"\n', /header/],
    ['a login in a URL', '[host."https://me:hush-hush@m.test"]\n', /login in its URL/],
    ['a missing CA', 'ca = "gone.crt"\n[host]\n', /gone.crt, which could not be read/],
    ['another server', 'server = "https://m.test"\n[host]\n', /takes the place of the registry/],
    ['a mirror that only pulls', '[host."https://m.test"]\ncapabilities = ["pull"]\n', /without "resolve"/],
  ])('%s is named, and leaves the member alone', async (_, text, note) => {
    const { notes, texts } = await inCertsDir({ 'a.test/hosts.toml': text });
    expect(notes).toEqual([expect.stringMatching(note)]);
    expect(JSON.stringify(texts)).not.toContain('hush-hush');
  });

  test('a token, a login that is never used and a folder that is no host are named', async () => {
    const config = `configs."a.test".auth.identitytoken = "hush-hush"\nconfigs."docker.io".auth = { username = "a", password = "hush-hush" }\n`;
    const { notes, newcomer } = await inCertsDir({ '{{ x }}/hosts.toml': 'skip_verify = true\n[host]\n' }, config);
    expect([newcomer.registries, notes.length, notes.join().includes('hush')]).toEqual([undefined, 3, false]);
  });

  test('in a certs.d that containerd does not read are not declared', async () => {
    const { newcomer, notes } = await adopt([
      { files: { [`${CERTS}/a.test/hosts.toml`]: 'skip_verify = true\n[host]\n' } },
    ]);
    expect([newcomer.registries, notes]).toEqual([undefined, [expect.stringContaining('config_path is not set')]]);
  });
});

test.each([
  [
    'a config that is not TOML',
    { answers: { configs: listed({ '/etc/containerd/config.toml': '[oops' }), dump: { rc: 1, out: '', err: 'bad' } } },
    /cannot be read|cannot read/,
  ],
  [
    'a hosts.toml that is not TOML',
    { config: USES_CERTS_DIR, files: { [`${CERTS}/a.test/hosts.toml`]: '[oops' } },
    /hosts.toml is not TOML/,
  ],
  ['another runtime', { runtime: 'docker://27.0.0' }, /docker:/],
  ["another cluster's machine", { answers: { ca: '' } }, /another cluster/],
  [
    "another node's machine",
    { answers: { kubeletCert: recorded('hand-made').answers.kubeletCert } },
    /leads to the node node1/,
  ],
])('%s is a problem, and is in no group that a playbook runs on', async (_, node, message) => {
  const { problems, inventory, findings } = await adopt([{}, node]);
  expect([problems, inventory.groupsOf('node2'), findings]).toEqual([
    [expect.stringMatching(message)],
    ['not_adopted'],
    [],
  ]);
});

test.each(['localhost', 'all', '123', 'no', '1e3'])('a node named %s is itself, and nothing else', async (name) => {
  const { inventory, findings, draft } = await adopt([{}, { name }]);
  expect([findings, inventory.hosts().includes(draft.hosts[1].name), inventory.has('localhost')]).toEqual([
    [],
    true,
    false,
  ]);
});

test.each(['handlebars', 'jinja'] as const)('any text from a host reads back as it was, in %s', async (dialect) => {
  const pieces = [
    '{{ lookup("env", "HOME") }}',
    '{% if',
    '{#',
    '}}',
    ' ',
    '#',
    ': ',
    '"',
    "'",
    '\\',
    '0644',
    '1:30',
    'yes',
    '~',
    '<<',
    '=',
    '1_0',
    '.5',
    '*a',
    'é',
    '\u2028',
    '\x1b',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const values = [...pieces, ...fc.sample(text, { numRuns: 200, seed: 1 })].filter((each) => !each.includes('\u2028'));
  const password = `${pieces.join('')}\n{{`;
  const config = `[${CRI}.registry.configs."a.test".auth]\nusername = "{{ 1 }}"\npassword = ${JSON.stringify(password)}\n`;
  const kubelet = [...values.map((value, index) => `--f${index}=${value}`), '--last=1'];
  const { newcomer, findings } = await adopt([{ kubelet, config }], undefined, dialect);
  expect(findings).toEqual([]);
  expect(Object.values(newcomer.kubelet_extra_args)).toEqual([...values, '1']);
  expect(newcomer.registries).toEqual([{ host: 'a.test', username: '{{ 1 }}', password }]);
});
