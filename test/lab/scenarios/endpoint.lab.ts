import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { APPLY, apply, expectNoPlan, plan } from '../commands.js';
import {
  declareGrown,
  endpointLogs,
  etcdMembers,
  PLANES,
  prepareBlank,
  runSparingly,
  SLOWLY,
  startGrown,
  VIP,
} from '../endpoint.js';
import { addressOf } from '../guest.js';
import { type GuestName, type Lab, log, waitFor } from '../lab.js';

// One story on three control-plane hosts and a worker, which is also the client. Every part of them is emulated.

const RELAY = '127.0.64.43';
let lab: Lab;

const curl = (address: string, seconds: number) =>
  `curl -fsS --connect-timeout ${seconds} -m 20 --cacert /etc/kubernetes/pki/ca.crt https://${address}:6443/version >/dev/null`;
const ask = (address: string) => lab.guest('node4').sh(`${curl(address, 20)} && echo answers`);
const kubectl = (...args: string[]) => lab.kubectl(args, { via: 'node2' });
const ready = (name: GuestName) =>
  kubectl('get', 'node', name, '-o', 'jsonpath={.status.conditions[?(@.type=="Ready")].status}');

async function holders(among: GuestName[] = PLANES): Promise<string> {
  const held = await Promise.all(among.map((name) => lab.guest(name).sh(`ip -o address show to ${VIP}`)));
  return among.filter((_, index) => held[index]).join(' ');
}

/** Has the worker ask at both addresses all the time, and returns for each the longest time without an answer. */
async function gapsDuring(work: () => Promise<unknown>): Promise<number[]> {
  const client = lab.guest('node4');
  const times = async (address: string) => (await client.sh(`cat /tmp/${address}`)).split('\n').map(Number);
  const more = async () => {
    for (const address of [VIP, RELAY]) {
      const { length } = await times(address);
      await waitFor(`answers at ${address}`, async () => (await times(address)).length > length + 12, SLOWLY);
    }
  };
  await client.sh('touch /tmp/asking');
  // A relay that is connecting to a dead host tries the next after 3 seconds.
  const loops = Object.entries({ [VIP]: 2, [RELAY]: 10 }).map(([address, seconds]) =>
    client.attempt(
      `: >/tmp/${address}; while [ -e /tmp/asking ]; do ! ${curl(address, seconds)} || date +%s.%N >>/tmp/${address}; sleep 0.2; done`,
    ),
  );
  await waitFor('the client', () => times(RELAY));
  await more();
  await work();
  await more();
  await client.sh('rm /tmp/asking');
  await Promise.all(loops);
  const gaps = (await Promise.all([VIP, RELAY].map(times))).map((all) =>
    all
      .slice(1)
      .map((time, index) => time - (all[index] as number))
      .sort((a, b) => a - b),
  );
  const told = gaps.map(
    (each) => `longest ${each.at(-1)?.toFixed(1)} s, median ${each[each.length >> 1]?.toFixed(1)} s`,
  );
  for (const print of [log, console.log])
    print(`between answers at the virtual address: ${told[0]}; at the relay: ${told[1]}`);
  return gaps.map((each) => each.at(-1) as number);
}

beforeAll(async () => {
  lab = await startGrown();
}, 3_600_000);
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.log(await endpointLogs(lab));
});
afterAll(() => lab?.stop());

test('one host has grown to three and a worker, of which one holds the address', async () => {
  expect(await etcdMembers(lab)).toEqual(PLANES);
  for (const address of [VIP, RELAY]) await waitFor(address, () => ask(address), SLOWLY);
  expect(await holders()).toMatch(/^node\d$/);
  for (const guest of lab.guests) expect(await guest.sh('systemctl is-active haproxy || :')).toBe('inactive');
  await expectNoPlan(lab);
});

test("a worker's relay, stopped by hand, is seen and started; the pod network's pause after its watch is no stop", async () => {
  const worker = lab.guest('node4');
  const folder = '/run/systemd/system/tsplay-pod-network.service.d';
  const state = () => worker.sh('systemctl show --value --property=SubState tsplay-pod-network');
  await worker.sh(`mkdir ${folder}; printf '[Service]\\nRestartSec=1h\\n' >${folder}/pause.conf; systemctl daemon-reload
    systemctl stop tsplay-api-relay`);
  await waitFor('the watch to end', async () => (await state()) === 'auto-restart');

  expect((await plan(lab, ['--limit', 'node4'])).lines).toEqual(['node4 node tsplay-api-relay: stopped -> running']);

  await worker.sh(`rm -r ${folder}; systemctl daemon-reload; systemctl stop tsplay-pod-network`);
  await apply(lab, ['--limit', 'node4']);
  expect([await ask(RELAY), await state()]).toEqual(['answers', 'running']);
});

test('the address leaves a host whose API server hangs, and stays away when that is back', async () => {
  const holder = lab.guest((await holders()) as GuestName);
  const others = PLANES.filter((name) => name !== holder.name);
  await gapsDuring(async () => {
    await holder.sh('kill -STOP $(pidof kube-apiserver)');
    await waitFor('another holder', () => holders(others), SLOWLY);
  });
  await holder.sh('kill -CONT $(pidof kube-apiserver)');
  await waitFor(
    'the API server',
    () => holder.sh(`tsplay-api-ready https://${holder.address}:6443/readyz && echo ready`),
    SLOWLY,
  );
  await new Promise((resolve) => setTimeout(resolve, 10_000));
  expect(others).toContain(await holders());
});

test('a client goes on when the first host is powered off while it holds the address', async () => {
  const others = [lab.guest('node2'), lab.guest('node3')];
  await waitFor(
    'node1 to hold the address',
    async () => {
      await Promise.all(others.map((guest) => guest.sh('systemctl stop tsplay-vip')));
      await waitFor('node1 to take it', () => holders(['node1']), SLOWLY);
      await Promise.all(others.map((guest) => guest.sh('systemctl start tsplay-vip')));
      await new Promise((resolve) => setTimeout(resolve, 15_000));
      return (await holders()) === 'node1';
    },
    SLOWLY,
  );

  await gapsDuring(() => lab.guest('node1').powerOff());

  await waitFor('node1 to be NotReady', async () => (await ready('node1')) !== 'True', SLOWLY);
  expect(await holders(['node2', 'node3'])).toMatch(/^node\d$/);
  expect(await Promise.all((['node2', 'node3', 'node4'] as const).map(ready))).toEqual(['True', 'True', 'True']);
});

test('with the first host down, the others can be planned for, and a kubeconfig names the virtual address', async () => {
  await expectNoPlan(lab, ['--limit', 'node2,node4']);
  const { code, stdout, stderr } = await lab.typed(['kubeconfig', '-i', 'inventory.yaml']);
  expect(code, stdout + stderr).toBe(0);
  expect(readFileSync(join(lab.folder, 'admin.conf'), 'utf8')).toContain(`server: https://${VIP}:6443`);
});

test('the dead host is removed from the cluster, from etcd and from every list', async () => {
  await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node1']);
  expect(await etcdMembers(lab)).toEqual(['node2', 'node3']);
  expect(await kubectl('get', 'nodes', '-o', 'name')).not.toContain('node1');
  for (const guest of lab.guests.slice(1)) {
    const loaded = await guest.sh('cat /run/tsplay-*/loaded');
    expect([loaded.includes(addressOf('node1')), loaded.includes(addressOf('node2'))]).toEqual([false, true]);
  }
});

test('a blank host takes its place, under the same name and address, and then the plan is empty', async () => {
  await prepareBlank(await lab.addBlank('node1'));
  declareGrown(lab);
  await runSparingly(lab, [APPLY, '-e', 'apply_asks=false']);
  expect(await etcdMembers(lab)).toEqual(PLANES);
  expect(await lab.kubectl(['get', '--raw=/version'], { via: 'node1' })).toContain('gitVersion');
  expect(await holders()).toMatch(/^node\d$/);
  expect(await ask(VIP)).toBe('answers');
  expect(await lab.guest('node4').sh('cat /run/tsplay-api-relay/loaded')).toContain(addressOf('node1'));
  await expectNoPlan(lab);
});
