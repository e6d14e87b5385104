// Where k3s and k8e differ from kubeadm, from each other, and from their own earlier releases.
import { basename } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { clusterOf, hostOf, onMachine, planFor, planFounder, RECORDED_AT } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const founder = (kubernetes_distribution: string, kubernetes_version: string, vars = {}, arch = 'amd64') =>
  planFounder(
    { kubernetes_distribution, kubernetes_version, ...vars },
    { hosts: { node2: onMachine(hostOf('blank-k3s'), { arch }) } },
  );

describe("k8e's releases", () => {
  test.each([
    ['1.31.2', 'amd64', 'k8e-hashes.txt'],
    ['1.35.1-20260328+k8e1', 'arm64', 'k8e-hashes-arm64.txt'],
    ['1.35.1-20260401', 'amd64', 'k8e-hashes.txt'],
    ['1.35.5-20260811+k8e1', 'amd64', 'SHA256SUMS'],
  ])('%s for %s has its checksum in %s', (version, arch, file) => {
    const { steps, refusals } = founder('k8e', version, { pod_network: 'none' }, arch);
    expect([basename(steps.artifacts[0].checksum_url), refusals]).toEqual([file, []]);
  });

  test.each([
    ['1.35.5', 'amd64', 'write kubernetes_version in full'],
    ['1.35.1-20260401', 'arm64', 'for amd64 only'],
    ['1.35.1-20260303', 'amd64', 'has no pod network of its own'],
  ])('%s for %s is refused', (version, arch, why) => {
    expect(founder('k8e', version, {}, arch).refusals).toContainEqual(expect.stringContaining(why));
  });

  test("a build of one's own in artifact_dir may have any name", () => {
    expect(founder('k8e', '1.35.5', { pod_network: 'none', artifact_dir: '/srv/own' }).refusals).toEqual([]);
  });

  test('only one that has Cilium is told to leave it out', () => {
    const config = (version: string) => founder('k8e', version, { pod_network: 'none' }).steps.k3s?.config;
    expect(config('1.31.2')).not.toHaveProperty('disable-cilium');
    expect(config('1.35.5-20260811')).toHaveProperty('disable-cilium');
  });
});

describe('registries.yaml', () => {
  const written = (name: string, version: string, registries: object[]) => {
    const files = founder(name, version, { registries }).files();
    return parse(Object.entries(files).find(([path]) => path.endsWith('/registries.yaml'))?.[1] ?? '');
  };
  const auth = { username: 'hub', password: 'word' };
  const logins = ({ configs }) => Object.keys(configs).filter((host) => configs[host].auth);

  test.each([
    ['k3s', '1.32.6', 'registry-1.docker.io'],
    ['k3s', '1.32.7', 'docker.io'],
    ['k3s', '1.33.2', 'registry-1.docker.io'],
    ['k3s', '1.33.3', 'docker.io'],
    ['k8e', '1.35.5-20260811', 'registry-1.docker.io'],
  ])("%s %s finds Docker Hub's login under %s", (name, version, key) => {
    const document = written(name, version, [{ host: 'docker.io', mirrors: ['m.test'], ...auth }]);
    expect([logins(document), document.configs[key].auth]).toEqual([[key], auth]);
    expect(document.mirrors).toEqual({ 'docker.io': { endpoint: ['https://m.test'] } });
  });

  test("the login joins an entry that Docker Hub's server has already", () => {
    const server = { host: 'registry-1.docker.io', skip_verify: true };
    const { configs } = written('k3s', '1.31.0', [server, { host: 'docker.io', ...auth }]);
    expect(configs[server.host]).toEqual({ auth, tls: { insecure_skip_verify: true } });
  });

  test("a mirror's path means what it does under kubeadm", () => {
    const mirrors = ['a.test/', 'b.test/cache/', 'c.test/v2/quay', 'd.test/api/v2'];
    expect(written('k3s', '1.34.3', [{ host: 'quay.io', mirrors }]).mirrors['quay.io'].endpoint).toEqual([
      'https://a.test/',
      'https://b.test/cache/v2',
      'https://c.test/v2/quay',
      'https://d.test/api/v2',
    ]);
  });
});

describe('a node that joins', () => {
  const joining = (labels: string[], controlPlane: string[], vars = {}) => {
    const roles = Object.fromEntries(labels.map((role) => [`node-role.kubernetes.io/${role}`, 'true']));
    const nodes = `List\nnode1\t10.77.0.11\tTrue\tv1.34.3+k3s1\tcontainerd://0\t${JSON.stringify(roles)}\t\t\t\nend`;
    const hosts = { node2: hostOf('blank-k3s') };
    const cluster = { ...clusterOf('k3s-cluster', { nodes }), clockOffset: 0 };
    return planFor({ hosts, cluster, controlPlane, vars: { kubernetes_distribution: 'k3s', ...vars } }).refusals;
  };

  test('is not pointed at its own loopback while the server lacks its label', () => {
    expect(joining([], ['node1'])).toEqual([expect.stringContaining('no node is labelled as a server')]);
    expect(joining([], ['node1'], { control_plane_endpoint: 'api.test' })).toEqual([]);
  });

  test('as a server needs the embedded etcd or a database', () => {
    const both = ['node1', 'node2'];
    expect(joining(['control-plane'], both)).toEqual([expect.stringContaining('SQLite')]);
    expect(joining(['control-plane'], ['node1'])).toEqual([]);
    expect(joining(['control-plane', 'etcd'], both)).toEqual([]);
    expect(joining(['control-plane'], both, { k3s_server_config: { 'datastore-endpoint': 'postgres://db' } })).toEqual(
      [],
    );
  });
});
