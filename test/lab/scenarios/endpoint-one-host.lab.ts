import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { apply, expectNoPlan, plan, tryApply } from '../commands.js';
import { askReady, endpointLogs, endpointVars, oneHost, VIP } from '../endpoint.js';
import { Lab, waitFor } from '../lab.js';
import { hostState } from '../nodes.js';

// One control-plane host, and a worker that also serves as a client and as the owner of an address.

const OTHER = '10.77.0.101';
let lab: Lab;

const declare = (vars = {}) =>
  lab.inventory({
    groups: { kube_control_plane: ['node1'], kube_node: ['node4'] },
    vars: { ...endpointVars, ...vars },
  });
/** With the cluster's CA, so the certificate must name the address. */
const ask = (address: string) => lab.guest('node4').sh(askReady(address));
const addresses = () => lab.guest('node1').sh('ip -br -4 address show eth1');

beforeAll(async () => {
  lab = await Lab.start({ snapshot: oneHost });
  declare();
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.log(await endpointLogs(lab));
});
afterAll(() => lab?.stop());

test('one host has an endpoint without HAProxy, and answers at the virtual address', async () => {
  expect(await lab.guest('node4').sh('grep server: /etc/kubernetes/kubelet.conf')).toBe(
    'server: https://127.0.64.43:6443',
  );
  for (const guest of lab.guests) expect(await guest.exists('/usr/sbin/haproxy')).toBe(false);
  expect(await ask('127.0.64.43')).toBe('ok');
  expect(await waitFor('the virtual address', () => ask(VIP))).toBe('ok');
  await expectNoPlan(lab);
});

test('an address that another machine has is refused, though that machine drops every packet', async () => {
  await lab.guest('node4').sh(`ip address add ${OTHER}/24 dev eth1; iptables -A INPUT -d ${OTHER} -j DROP`);
  const before = await hostState(lab.guest('node1'));
  declare({ control_plane_vip: OTHER });
  const run = await tryApply(lab);
  await lab.guest('node4').sh(`ip address delete ${OTHER}/24 dev eth1`);
  expect(run.problems).toContain(`${OTHER} is in use by the machine with the MAC address 52:54:00:77:00:04`);
  expect(await hostState(lab.guest('node1'))).toEqual(before);
});

test('keepalived, stopped by hand, is seen and started', async () => {
  declare();
  await lab.guest('node1').sh('systemctl disable --now tsplay-vip');
  expect((await plan(lab)).lines).toEqual([
    'node1 vip tsplay-vip at boot: disabled -> enabled',
    'node1 vip tsplay-vip: stopped -> running',
  ]);
  await apply(lab);
  expect(await ask(VIP)).toBe('ok');
});

test('the address is changed', async () => {
  declare({ control_plane_vip: OTHER });
  await apply(lab);
  expect(await ask(OTHER)).toBe('ok');
  expect(await addresses()).not.toContain(VIP);
});

test('and taken out', async () => {
  declare({ control_plane_vip: undefined });
  await apply(lab);
  expect(await addresses()).not.toContain(OTHER);
  expect(await lab.guest('node1').sh('find /etc /run /usr/local -name "tsplay-vip*" -o -name "tsplay-api-*"')).toBe('');
  expect(await lab.kubectl(['get', 'configmap', 'kubeadm-config', '-n', 'kube-system', '-o', 'yaml'])).not.toContain(
    OTHER,
  );
});
