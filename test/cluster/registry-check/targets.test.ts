import { describe, expect, test, vi } from 'vitest';
import { DISTRIBUTIONS } from '../../../src/cluster/distributions.js';
import { readHost } from '../../../src/cluster/observe/host.js';
import { replyOf } from '../../../src/cluster/registry-check/curl.js';
import { proxyFor } from '../../../src/cluster/registry-check/proxy.js';
import { targetsOf } from '../../../src/cluster/registry-check/targets.js';
import { CRI, machine, USES_CERTS_DIR } from '../adopt/machines.js';
import { clusterOf, hostOf, planFor, planNewNode, RECORDED_AT, SETTINGS } from '../situation.js';

vi.setSystemTime(RECORDED_AT);

const { ca } = SETTINGS.registries[0];
const urls = (plan) => targetsOf(plan, plan.changes().paths).map(({ url }) => url);

test('a new node tries each registry and mirror once, at the root of its API', () => {
  const registries = [
    { host: 'a.test', ca },
    { host: 'b.test:5000', plain_http: true },
    { host: 'quay.io', mirrors: ['a.test/v2/quay', 'b.test:5000', 'https://c.test/cache/'] },
    { host: 'docker.io', username: 'hub', password: 'word', mirrors: ['a.test'] },
    { host: '_default', skip_verify: true },
    { host: 'unused.test', mirror_only: true },
  ];
  expect(urls(planNewNode({ registries })).sort()).toEqual([
    'http://b.test:5000/v2/',
    'https://a.test/v2/',
    'https://c.test/cache/v2/',
    'https://registry-1.docker.io/v2/',
  ]);
});

describe('a member', () => {
  const login = { host: 'a.test', username: 'pull', password: 'word' };
  const config = `${USES_CERTS_DIR}[${CRI}.registry.configs."a.test".auth]\nusername = "pull"\npassword = "word"\n`;
  const files = { '/etc/containerd/certs.d/theirs.test/hosts.toml': 'ca = "/etc/ssl/theirs.pem"\n[host]\n' };
  const host = readHost(machine({ config, files }), DISTRIBUTIONS.kubeadm);
  const member = (vars) => planFor({ hosts: { node1: host }, cluster: clusterOf('one-node'), vars });

  test('tries nothing for a change that is not about a registry', () => {
    const plan = member({ registries: [login], containerd_extra_config: 'oom_score = -9' });
    expect([plan.changes().needed, urls(plan)]).toEqual([true, []]);
  });

  test('tries only the registry whose login or files change', () => {
    expect(urls(member({ registries: [{ ...login, password: 'next' }] }))).toEqual(['https://a.test/v2/']);
    expect(urls(member({ registries: [login, { host: 'b.test', ca }] }))).toEqual(['https://b.test/v2/']);
  });

  test("knows that someone else's hosts.toml may say more than the entry", () => {
    const plan = member({
      registries: [
        { ...login, host: 'theirs.test' },
        { host: 'b.test', ca },
      ],
    });
    expect(targetsOf(plan, plan.changes().paths).map(({ url, isComplete }) => [url, isComplete])).toEqual([
      ['https://theirs.test/v2/', false],
      ['https://b.test/v2/', true],
    ]);
  });

  test('of k3s tries all when registries.yaml changes, and one when its CA does', () => {
    const vars = { kubernetes_distribution: 'k3s', registries: [login, { host: 'b.test', ca }] };
    const plan = planFor({ hosts: { node1: hostOf('k3s-server') }, cluster: clusterOf('k3s-cluster'), vars });
    const after = (path: string) => targetsOf(plan, [`/etc/rancher/k3s/${path}`]).map(({ entry }) => entry?.host);
    expect(after('registries.yaml')).toEqual(['a.test', 'b.test']);
    expect(after('tsplay-certs/b.test-ca.pem')).toEqual(['b.test']);
    expect(after('config.yaml.d/50-tsplay.yaml')).toEqual([]);
  });
});

test.each([
  ['https://a.test', '', 'tls'],
  ['http://a.test', '', 'plain'],
  ['https://localhost:5000', '', undefined],
  ['https://a.test', 'b.test, *', undefined],
  ['https://x.a.test', 'A.test', undefined],
  ['https://xa.test', 'a.test', 'tls'],
  ['https://a.test', '.a.test', 'tls'],
  ['https://x.a.test', '*.a.test', undefined],
  ['https://a.test', 'a.test:5000', 'tls'],
  ['https://a.test:5000', 'a.test:5000', undefined],
  ['https://192.0.2.7:5000', '192.0.2.0/24', undefined],
  ['https://192.0.2.7', '2.7,2001:db8::/32', 'tls'],
  ['https://[2001:db8::1]', '2001:db8::1', undefined],
])('%s with NO_PROXY=%s takes the proxy %s', (url, NO_PROXY, proxy) => {
  expect(proxyFor(new URL(url), { HTTP_PROXY: 'plain', HTTPS_PROXY: 'tls', NO_PROXY })).toBe(proxy);
});

test("nginx's refusal of a client certificate comes in HTTP", () => {
  expect(replyOf(0, '400\n\n<title>400 The SSL certificate error</title>', '').kind).toBe('unwelcome');
});
