import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed, test } from 'vitest';
import { parse } from 'yaml';
import { apply, plan, status, tryApply } from '../commands.js';
import { ownEndpointVars, startCreatedCluster } from '../created-cluster.js';
import { type Guest, type Lab, log, REGISTRIES, waitFor } from '../lab.js';

// A control plane and a worker, whose clocks are set forward. This machine's is not, so kubectl runs in the guests.

const DAY = 86_400;
const KUBELET_PAIR = '/var/lib/kubelet/pki/kubelet-client-current.pem';

let lab: Lab;
let [plane, worker]: Guest[] = [];

function declare(vars: object = { preflight_skip: ['clock'] }): void {
  lab.inventory({
    groups: { kube_control_plane: ['node1'], kube_node: ['node2'] },
    vars: { ...ownEndpointVars, apply_timeout: 240, ...vars },
  });
}

beforeAll(async () => {
  lab = await startCreatedCluster(['node2'], ownEndpointVars);
  [plane, worker] = lab.guests;
  declare({});
  await lab.apply(['playbooks/add-node.yaml', '--limit', 'node2']);
});
afterAll(() => lab?.stop());

const explainFailure = () =>
  onTestFailed(async () => {
    const tails = 'journalctl -u kubelet -n 15 -o cat; tail -n 8 /var/log/pods/kube-system_*/*/*.log';
    for (const guest of lab.guests) log(`${guest.name}:\n${(await guest.attempt(tails)).stdout}`);
  });

const clock = async () => Number(await plane.sh('date +%s'));
const skipDays = (days: number) => Promise.all(lab.guests.map((guest) => guest.sh(`date -s '+${days} days'`)));
const kubectl = (args: string) => plane.sh(`kubectl --kubeconfig=/etc/kubernetes/admin.conf ${args}`);
const daysLeft = async (pem: string | Buffer) =>
  Math.round((Date.parse(new X509Certificate(pem).validTo) / 1000 - (await clock())) / DAY);
const kubeletDays = async (guest: Guest) => daysLeft(await guest.sh(`sed '/END CERT/q' ${KUBELET_PAIR}`));
const files = () => plane.sh('cat /etc/kubernetes/*.conf /etc/kubernetes/pki/*.crt | sha256sum');
const pids = async () =>
  (
    await plane.sh('for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do pidof $name; done')
  ).split('\n');

/** By kubeadm's own account, and by what the API server serves. */
async function expectAllFresh(): Promise<void> {
  const { certificates } = JSON.parse(await plane.sh('kubeadm certs check-expiration --output json'));
  const days = certificates.map(({ residualTime }) => Math.round(residualTime / DAY));
  expect(days).toEqual(Array(11).fill(365));
  expect(await Promise.all(lab.guests.map(kubeletDays))).toEqual([365, 365]);
  const served = await plane.sh("curl -sk -o /dev/null -w '%{certs}' https://127.0.0.1:6443/livez");
  expect(await daysLeft(served.slice(served.indexOf('-----BEGIN')))).toBe(365);
}

test('a cluster whose certificates have all expired comes back with one command', async () => {
  explainFailure();
  await skipDays(400);
  // As after a power cut: no kubelet starts with its old certificate, and so nothing starts the scheduler.
  await Promise.all(lab.guests.map((guest) => guest.sh('systemctl restart kubelet')));
  await plane.sh('pkill -f ^kube-scheduler');
  const before = await files();

  expect(JSON.stringify((await plan(lab)).errors)).toMatch(
    /because of these certificates.*node1: The host's clock says/,
  );
  declare();
  const told = await plan(lab);
  expect([told.code, JSON.stringify(told.errors)]).toEqual([
    2,
    expect.stringMatching(/because of these certificates.*apiserver\.crt.*expired on.*tsplay apply\\" renews them/),
  ]);
  expect((await status(lab)).problems).toContainEqual({
    ...{ host: 'node2', component: KUBELET_PAIR },
    message: 'has expired; "tsplay apply" renews it',
  });
  expect((await tryApply(lab, [])).problems).toContain('there is no terminal to ask on');
  expect(await files()).toBe(before);

  const run = await apply(lab);

  expect(run.stdout).not.toMatch(/PRIVATE KEY/);
  await expectAllFresh();
  const image = `${REGISTRIES.main}/busybox:1`;
  const spec = { nodeName: 'node2', automountServiceAccountToken: false };
  await kubectl(`run back --image=${image} --overrides='${JSON.stringify({ apiVersion: 'v1', spec })}'`);
  await waitFor('the pod', async () => (await kubectl('get pod back -o jsonpath={.status.phase}')) === 'Running', {
    seconds: 120,
    every: 5,
  });
  const ready = '{.items[*].status.conditions[?(@.type=="Ready")].status}';
  expect(await kubectl(`get nodes -o 'jsonpath=${ready}'`)).toBe('True True');
  expect(await kubectl('get csr -o name')).not.toContain('tsplay');
});

test('a kubeconfig is issued anew, and works from another host', async () => {
  declare();
  await skipDays(335);
  const { code, stdout, stderr } = await lab.typed(['kubeconfig', '-i', 'inventory.yaml', '-v']);
  expect(code, stdout + stderr).toBe(0);

  const path = join(lab.folder, 'admin.conf');
  const text = readFileSync(path, 'utf8');
  const { user } = parse(text).users[0];
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(stdout + stderr).not.toContain(user['client-key-data']);
  expect(await daysLeft(Buffer.from(user['client-certificate-data'], 'base64'))).toBe(365);
  expect(await worker.sh('cat >/run/fresh; kubectl --kubeconfig=/run/fresh auth can-i delete nodes', text)).toBe('yes');
});

test('certificates are renewed in time, one that was renewed by hand is loaded, and etcd runs throughout', async () => {
  explainFailure();
  await plane.sh('kubeadm certs renew scheduler.conf');
  const before = await pids();

  const { lines } = await plan(lab);
  expect(lines).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^node1 certificate apiserver: expires on .* -> renewed$/),
      expect.stringMatching(/^node2 certificate kubelet: expires on .* -> renewed$/),
      'node1 certificate scheduler.conf: older than its file -> loaded',
    ]),
  );
  await apply(lab);

  await expectAllFresh();
  expect((await pids()).map((pid, index) => pid === before[index])).toEqual([true, false, false, false]);
  expect(await plan(lab)).toMatchObject({ code: 0, lines: [], first_expiry: { file: expect.any(String) } });
  expect(await status(lab)).toMatchObject({ code: 0, problems: [] });
});
