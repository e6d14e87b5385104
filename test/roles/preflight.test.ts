import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import type { Dict, Value } from '../../src/document/value.js';
import { lines, selfSigned, view, withRegistries } from './render.js';

const [good, other, expired] = await Promise.all([selfSigned(30), selfSigned(30), selfSigned(-0.001)]);
const folder = mkdtempSync(join(tmpdir(), 'tsplay-registries-'));
writeFileSync(join(folder, 'ca.crt'), good.cert.replaceAll('\n', '\r\n'));
afterAll(() => rmSync(folder, { recursive: true }));

describe('registries', () => {
  const problems = (registries: Value): string[] =>
    lines(view('registries', withRegistries({ registries, playbook_dir: folder })).render('problems.txt.hbs'));
  const host = 'a.test';

  test.each<[Value]>([
    [null],
    [[{ host: '[2001:db8::1]:5000', ca_file: 'ca.crt', client_cert: good.cert, client_key: good.key }]],
    [[{ host, ca: `${expired.cert}\n${good.cert}`, username: 'u', password: 'p', mirrors: ['b.test:5000/v2/x'] }]],
  ])('that are sound pass (%#)', (registries) => {
    expect(problems(registries)).toEqual([]);
  });

  test.each<[Value, number]>([
    [['a.test:5000/pause@sha256:00ff'], 0],
    ['a.test/pause', 1],
    [['a.test/pause b.test/pause'], 1],
    [['--help'], 1],
  ])('take a list of image names to check, and for %j have %i problems', (registry_check_images, count) => {
    expect(
      lines(view('registries', withRegistries({ registry_check_images })).render('problems.txt.hbs')),
    ).toHaveLength(count);
  });

  test.each<[Value, string]>([
    [{ host }, 'registries must be a list'],
    [[host], 'each entry needs a host'],
    [[{ host }, { host }], 'declared more than once'],
    [[{ host: 'https://a.test' }], 'no scheme or path'],
    [[{ host: '../etc' }], 'no scheme or path'],
    [[{ host, insecure: true }], 'has no setting "insecure"'],
    [[{ host, username: 'u', password: 123456 }], 'password must be text'],
    [[{ host, username: 'u' }], 'both username and password'],
    [[{ host, plain_http: 'maybe' }], 'plain_http must be true or false'],
    [[{ host, mirrors: 'https://b.test' }], 'mirrors must be a list'],
    [[{ host, mirrors: ['ftp://b.test'] }], 'mirrors must be a list'],
    [[{ host, ca_file: 'absent.crt' }], 'ca_file absent.crt is missing'],
    [[{ host, ca: 'ca.crt' }], 'a file name goes in ca_file'],
    [[{ host, ca: good.cert, ca_file: 'ca.crt' }], 'keep one'],
    [[{ host, ca: expired.cert }], 'ca expired on'],
    [[{ host, client_cert: expired.cert, client_key: expired.key }], 'client_cert expired on'],
    [[{ host, client_cert: good.cert, client_key: other.key }], 'client_cert does not match client_key'],
    [[{ host, client_cert: good.cert, client_key: good.cert }], 'must be a PEM private key'],
    [[{ host, client_cert: good.cert }], 'both a client certificate and its key'],
  ])('that are wrong get one line (%#)', (registries, expected) => {
    expect(problems(registries)).toEqual([expect.stringContaining(expected)]);
  });
});

describe('preflight', () => {
  const facts = {
    ansible_distribution: 'Debian',
    ansible_service_mgr: 'systemd',
    ansible_all_ipv4_addresses: ['192.0.2.11'],
    ansible_all_ipv6_addresses: [],
    ansible_date_time: { epoch: '1000' },
  };
  const sound: Dict = {
    node_asked_at: 900,
    node_answered_at: 1001,
    preflight_names: [
      ['node1', 'node1'],
      ['node10', 'node10'],
    ],
    preflight_addresses: [
      ['node1', '192.0.2.11'],
      ['node10', '192.0.2.110'],
    ],
    preflight_measured: { stdout: 'ports: [22, 6443]\nfree_mb: [5000, 5000]' },
    preflight_api_server: { state: 'started' },
  };
  const problems = (vars: Dict): string[] => {
    const role = view('preflight', { ...sound, ...vars }, facts);
    return lines(`${role.render('settings.txt.hbs')}\n${role.render('host.txt.hbs')}`);
  };

  test.each<Dict>([
    {},
    { node_os_family: 'RedHat', node_arch: 'arm64', kubernetes_version: 'v1.34.1' },
    {
      node_labels: { 'node-role.kubernetes.io/gpu': '', disk: 'ssd' },
      node_taints: ['a/b=c:NoSchedule', 'd:NoExecute'],
    },
    { node_labels: null, node_taints: null },
    { kubernetes_distribution: 'k3s', kubernetes_version: 'v1.31.2+k3s1' },
    { node_os_family: 'Suse', preflight_skip: ['os'] },
    { node_is_member: true, node_record: { runtime: 'containerd://1.7.1' }, kubernetes_version: '1.35.0' },
  ])('passes %j', (vars) => {
    expect(problems(vars)).toEqual([]);
  });

  test.each<[Dict, string]>([
    [{ kubernetes_version: 1.3 }, 'kubernetes_version was read as a number'],
    [{ kube_version: 1.3 }, 'kubernetes_version was read as a number'],
    [{ containerd_version: '1.7' }, 'write all three parts'],
    [{ cluster_exists: false, cluster_version: '' }, 'kubernetes_version is not set'],
    [{ kubernetes_version: '1.35.0' }, 'version skew'],
    [{ kubernetes_version: '1.3.4' }, 'version skew'],
    [{ kubernetes_distribution: 'k3s', kubernetes_version: '1.30.0' }, 'version skew'],
    [{ node_name: 'node10' }, 'duplicate name: node10'],
    [{ node_name: 'node_1' }, 'cannot be the name of a node'],
    [{ preflight_addresses: [['node2', '192.0.2.11']] }, 'duplicate address: node2'],
    [{ node_ip: '192.0.2.99' }, "the host's addresses are 192.0.2.11"],
    [{ node_ip: '' }, 'set node_ip'],
    [{ node_os_family: 'Alpine' }, 'unsupported OS'],
    [{ node_arch: 's390x' }, 'unsupported architecture'],
    [{ node_asked_at: 1100, node_answered_at: 1101 }, 'about 100 s behind control1'],
    [{ cluster_clock_offset: -200 }, 'ahead of control1'],
    [{ node_is_control_plane: true }, 'something listens on 6443'],
    [{ preflight_measured: { stdout: 'ports: []\nfree_mb: [5000, 12]' } }, '/var/lib/kubelet has 12 MB free'],
    [{ preflight_api_server: { msg: 'Timeout' } }, 'cannot connect to 192.0.2.10:6443'],
    [{ node_is_member: true, node_record: { runtime: 'cri-o://1.30.0' } }, 'only containerd is supported'],
    [{ node_labels: { gpu: true } }, 'must be text'],
    [{ node_labels: { a: 'b c' } }, 'not a valid Kubernetes label'],
    [{ node_labels: ['a=b'] }, 'must be a mapping'],
    [{ node_taints: ['--all'] }, 'must read key=value:Effect'],
    [{ node_taints: 'a:NoSchedule' }, 'must be a list'],
    [{ containerd_root: 'data' }, 'absolute path'],
  ])('reports %j', (vars, expected) => {
    expect(problems(vars)).toEqual([expect.stringContaining(expected)]);
  });
});
