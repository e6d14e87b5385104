import { expect, test } from 'vitest';
import { DISTRIBUTIONS } from '../../../src/cluster/distributions.js';
import { clockDoubt, DAY, judge } from '../../../src/cluster/upkeep/certificates/judge.js';
import { diagnose, forRescue } from '../../../src/cluster/upkeep/certificates/rescue.js';
import { signedIn } from '../../../src/cluster/upkeep/certificates/signing.js';
import { workOf } from '../../../src/cluster/upkeep/certificates/work.js';
import { recorded } from '../situation.js';

const NOW = Date.parse('2028-01-01') / 1000;
const PKI = '/etc/kubernetes/pki';
const [API, ETCD, CA] = [`${PKI}/apiserver.crt`, `${PKI}/etcd/server.crt`, `${PKI}/ca.crt`];
const KUBELET = '/var/lib/kubelet/pki/kubelet-client-current.pem';
const { kubeadm, k3s } = DISTRIBUTIONS;

const lasting = (left: number, { life = 365, signed = true } = {}) => ({
  validTo: new Date((NOW + left * DAY) * 1000).toUTCString(),
  validFrom: new Date((NOW + (left - life) * DAY) * 1000).toUTCString(),
  subject: 'O=system:nodes\nCN=system:node:node1',
  verify: () => signed,
});

function on(certificates: object, more: object = {}, { days = 60, distribution = kubeadm } = {}) {
  const authorities = { [CA]: lasting(3000, { life: 3650 }), [`${PKI}/etcd/ca.crt`]: lasting(3000, { life: 3650 }) };
  const held = {
    ...{ now: NOW, folder: PKI, etcdClient: { path: '', ours: false }, kubeletFiles: [KUBELET] },
    certificates: new Map(Object.entries({ ...authorities, ...certificates })),
    written: new Map([`${PKI}/ca.key`, `${PKI}/etcd/ca.key`, API, ETCD].map((path) => [path, 10])),
    processes: new Map(['etcd', 'kube-apiserver'].map((name) => [name, { started: 100, serves: null }])),
    ...more,
  };
  const verdicts = judge(held, distribution, days);
  return { verdicts, work: workOf(verdicts, held, distribution, {}) };
}

test('certificates_renew_days decides what is due, and only the holder is restarted', () => {
  const both = { [API]: lasting(50), [ETCD]: lasting(50) };
  expect(on(both).work).toMatchObject({ due: ['etcd-server', 'apiserver'], expired: [], restarts: ['kube-apiserver'] });
  expect(on(both, {}, { days: 40 }).work.any).toBe(false);
});

test('a short-lived one is not due when new, and a kubelet gets the time to renew its own', () => {
  expect(on({ [API]: lasting(20, { life: 30 }), [KUBELET]: lasting(50) }).work.any).toBe(false);
  expect(on({ [KUBELET]: lasting(20) }).work.kubelet).toEqual({ node: 'node1', path: KUBELET, expired: false });
});

test('a file that is newer than its process, or is not what is served, needs only a restart', () => {
  const newer = { written: new Map([[API, 200]]) };
  expect(on({ [API]: lasting(300) }, newer).work).toMatchObject({ due: [], restarts: ['kube-apiserver'] });
  const stale = { processes: new Map([['etcd', { started: 100, serves: { path: ETCD, until: NOW } }]]) };
  expect(on({ [ETCD]: lasting(300) }, stale).work.restarts).toEqual(['etcd']);
});

test.each([
  [{ [API]: lasting(5) }, { written: new Map() }, 'ca.key is not on the host'],
  [{ [API]: lasting(5, { signed: false }) }, {}, 'did not sign it'],
  [{ [CA]: lasting(100, { life: 3650 }) }, {}, 'it is a CA'],
  [{ '/mine.pem': lasting(5) }, { kubeletFiles: ['/mine.pem'] }, 'does not manage that file'],
])('one that is not for tsplay to renew is left alone, with the reason (%#)', (certificates, more, why) => {
  const { verdicts, work } = on(certificates, more);
  expect([work.any, verdicts.flatMap(({ obstacle }) => obstacle || [])]).toEqual([
    false,
    [expect.stringContaining(why)],
  ]);
});

test('k3s is restarted for its own', () => {
  const certificates = { [`${k3s.data_dir}/agent/client-kubelet.crt`]: lasting(5) };
  expect(on(certificates, { folder: '' }, { distribution: k3s }).work.restarts_service).toBe(true);
});

test('a rescue is only for what has expired, and not on a doubtful clock', () => {
  const examined = (left: number, doubt = '') => [
    { host: 'cp', verdicts: forRescue(on({ [API]: lasting(left) }).verdicts), doubt },
  ];
  expect(diagnose(examined(5))).toBeNull();
  expect(diagnose(examined(-1))).toEqual({ cause: ['cp: apiserver.crt expired on 2027-12-31'], refusals: [] });
  expect(diagnose(examined(-1, clockDoubt(NOW, NOW - 400 * DAY, [])))?.refusals).toEqual([
    expect.stringContaining("The host's clock says 2028-01-01"),
  ]);
  expect([clockDoubt(NOW, NOW - 60, []), clockDoubt(NOW, 0, ['clock'])]).toEqual(['', '']);
});

test("a host is not handed another node's certificate", () => {
  const certificate = btoa(recorded('worker').answers.kubeletCert.out.replace('found\n', ''));
  expect(signedIn({ status: { certificate } }, 'node2')).toContain('BEGIN CERTIFICATE');
  expect(() => signedIn({ status: { certificate } }, 'node3')).toThrow('the certificate of another');
  expect(signedIn({ status: {} }, 'node2')).toBe('');
});
