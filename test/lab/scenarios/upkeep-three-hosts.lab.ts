import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { BACKUP, logState, readSecret, restoring, writeSecret } from '../backups.js';
import { apply, expectNoPlan } from '../commands.js';
import { calmScheduler } from '../emulation.js';
import {
  askReady,
  declareGrown,
  etcdMembers,
  PLANES,
  restartControllers,
  SLOWLY,
  startGrown,
  VIP,
} from '../endpoint.js';
import { addressOf } from '../guest.js';
import { type Lab, waitFor } from '../lab.js';

// A cluster's upkeep where it has a quorum to keep: three control-plane hosts, and a worker that watches them.

const LEFT = `set +e; pidof etcd kube-apiserver kubelet haproxy keepalived; ip -o address show to ${VIP}; ls /etc | grep '^tsplay-.*\\.'; :`;
let lab: Lab;

const planes = () => PLANES.map((name) => lab.guest(name));
const onPlanes = (script: string) => Promise.all(planes().map((guest) => guest.sh(script)));
const askAtVip = () => waitFor('the virtual address', () => lab.guest('node4').sh(askReady(VIP)), SLOWLY);

/** Each set of API servers that the worker found closed at one time, once. */
async function closedDuring(work: () => Promise<unknown>): Promise<string[]> {
  const worker = lab.guest('node4');
  await worker.sh('touch /tmp/watching');
  const watch = worker.sh(`while [ -e /tmp/watching ]; do
    for address in ${PLANES.map(addressOf).join(' ')}; do bash -c ": </dev/tcp/$address/6443" 2>/dev/null || printf '%s ' $address; done
    echo; sleep 3
  done`);
  await work().finally(() => worker.sh('rm /tmp/watching'));
  return [...new Set((await watch).split('\n').map((line) => line.trim()))].filter(Boolean).sort();
}

beforeAll(async () => {
  lab = await startGrown();
}, 3_600_000);
beforeEach(({ onTestFailed }) => onTestFailed(() => logState(lab)));
afterAll(() => lab?.stop());

test('all three members go back to a backup', async () => {
  await writeSecret(lab, 'before');
  await lab.apply([...BACKUP, '-e', 'backup_file=cluster.tar.gz']);
  await writeSecret(lab, 'after');

  await lab.apply(restoring('cluster.tar.gz'));

  expect(await etcdMembers(lab)).toEqual(PLANES);
  expect(await readSecret(lab, 'before')).toBe('before-sesame');
  await writeSecret(lab, 'later');
  for (const via of PLANES)
    expect(await lab.kubectl(['get', 'secrets', '-o', 'name'], { via })).toBe('secret/before\nsecret/later');
  expect(await askAtVip()).toBe('ok');
  await expectNoPlan(lab);
});

test('a control-plane host is not rebooted while another member of etcd is down, and is once that is back', async () => {
  const patch = ['playbooks/patch-nodes.yaml', '--limit', 'node1', '-e', 'patch_reboot=always'];
  const bootId = () => lab.guest('node1').sh('cat /proc/sys/kernel/random/boot_id');
  const before = await bootId();
  await lab.guest('node3').sh('kill -STOP $(pidof etcd)');
  const refused = await lab.tsplay(patch).finally(() => lab.guest('node3').sh('kill -CONT $(pidof etcd)'));
  expect([refused.code, refused.problems, await bootId()]).toEqual([2, expect.stringContaining('quorum'), before]);
  await waitFor('node3', () => lab.kubectl(['get', '--raw=/readyz'], { via: 'node3' }), SLOWLY);
  await lab.guest('node1').disconnect();
  let calmed: Promise<void> | undefined;
  const onLine = (line: string): void => {
    if (JSON.parse(line).task === 'Reboot the host') calmed = calmScheduler(lab.guest('node1'));
  };

  expect(await closedDuring(() => lab.apply(patch, { onLine }))).toEqual([addressOf('node1')]);
  await calmed;

  expect(await bootId()).not.toBe(before);
  expect(await lab.kubectl(['get', '--raw=/readyz'], { via: 'node1' })).toBe('ok');
  expect(await lab.kubectl(['get', 'nodes', '-o', 'jsonpath={.items[*].spec.unschedulable}'])).toBe('');
  expect(await lab.guest('node1').sh('systemctl is-active tsplay-api-relay tsplay-vip')).toBe('active\nactive');
});

test('certificates are renewed on one host at a time', async () => {
  await Promise.all(lab.guests.map((guest) => guest.sh("date -s '+320 days'")));
  await restartControllers(planes());
  declareGrown(lab, { preflight_skip: ['clock'] });

  expect(await closedDuring(() => apply(lab))).toEqual(PLANES.map(addressOf));

  for (const text of await onPlanes('kubeadm certs check-expiration --output json')) {
    // Only the first host has a super-admin.conf.
    const all = JSON.parse(text).certificates.filter(({ name }) => name !== 'super-admin.conf');
    expect(all.map(({ residualTime }) => Math.round(residualTime / 86_400))).toEqual(Array(10).fill(365));
  }
});

test('the first host is removed while it runs, and the others keep their relays and the address', async () => {
  const relays = () => Promise.all(lab.guests.slice(1).map((guest) => guest.invocation('tsplay-api-relay')));
  const before = await relays();

  await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node1']);

  expect(await etcdMembers(lab)).toEqual(['node2', 'node3']);
  expect(await lab.guest('node1').sh(LEFT)).toBe('');
  expect(await relays()).toEqual(before);
  for (const guest of lab.guests.slice(1))
    expect(await guest.sh('cat /run/tsplay-*/loaded')).not.toContain(addressOf('node1'));
  expect(await askAtVip()).toBe('ok');
});

test('a reset takes the relay and the virtual address away too', async () => {
  await lab.apply(['playbooks/reset-cluster.yaml', '-e', 'reset_confirm=true']);
  expect(await Promise.all(lab.guests.map((guest) => guest.sh(LEFT)))).toEqual(['', '', '', '']);
});
