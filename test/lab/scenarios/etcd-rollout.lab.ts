import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectNoPlan, plan, tryApply } from '../commands.js';
import { underTraffic } from '../etcd/client.js';
import {
  declare,
  ETCD,
  FIRST_ENV,
  invocations,
  keysOn,
  leaderOf,
  onEach,
  restarted,
  runningEnv,
  SEED,
  startCluster,
  THREE,
  thrice,
  versions,
  withClients,
} from '../etcd/cluster.js';
import { type Lab, VERSIONS } from '../lab.js';

const WITH_MANIFEST = [ETCD, '-e', 'etcd_manifest=manifests/etcd.yaml'];
let lab: Lab;

beforeAll(async () => {
  lab = await startCluster();
  const manifest = readFileSync(new URL('../etcd/etcd-cluster.yaml', import.meta.url), 'utf8');
  lab.file('manifests/etcd.yaml', manifest.replace('3.5.0', VERSIONS.etcd));
});
afterAll(() => lab?.stop());

const environments = () => onEach(lab, THREE, runningEnv);
const linesWith = (word: string) => onEach(lab, THREE, (guest) => guest.sh(`grep -c ${word} /etc/etcd/etcd.env || :`));

test('--check says who would restart, and changes nothing', async () => {
  const before = await invocations(lab);
  expect(restarted(await lab.apply([...WITH_MANIFEST, '--check', '--diff'])).sort()).toEqual(THREE);
  expect(await invocations(lab)).toEqual(before);
  expect(await linesWith('ODD')).toEqual(thrice('0'));
  expect(await lab.guest('node1').sh('ls /opt/etcd | xargs')).toBe(`${VERSIONS.olderEtcd} current`);
});

test('a plan sees a variable that is not running, and apply asks before it restarts a member', async () => {
  const before = await invocations(lab);
  await expectNoPlan(lab);
  declare(lab, THREE, { ...FIRST_ENV, ETCD_SNAPSHOT_COUNT: '5000' });
  const lines = THREE.map((host) => `${host} etcd member process: ETCD_SNAPSHOT_COUNT is added -> as declared`);
  expect(await plan(lab)).toMatchObject({ code: 3, lines });
  expect((await tryApply(lab, [])).code).toBe(2);
  expect(await invocations(lab)).toEqual(before);
});

test('a value that stops etcd is rolled back on the first member, version and all, and the others are untouched', async () => {
  const before = await invocations(lab);
  // The way back is what the process ran, not what the file said.
  await onEach(lab, THREE, (guest) => guest.sh('echo ETCD_LOG_LEVEL=never-loaded >>/etc/etcd/etcd.env'));
  declare(lab, THREE, { ETCD_SNAPSHOT_COUNT: 'many' }, { etcd_version: VERSIONS.etcd });
  const run = await lab.tsplay([ETCD]);
  expect(run.code, run.problems).toBe(2);
  expect(run.problems).toContain('It was rolled back and is serving again');
  expect(run.problems).toContain('ETCD_SNAPSHOT_COUNT');
  expect((await invocations(lab)).filter((id) => before.includes(id))).toHaveLength(2);
  expect(await linesWith('many')).toEqual(thrice('0'));
  expect(await environments()).toEqual(thrice(FIRST_ENV));
  expect(await versions(lab)).toEqual(thrice(VERSIONS.olderEtcd));
});

test("a manifest's version and environment reach every member, one at a time and with no write lost", async () => {
  declare(lab, THREE, {});
  const leader = await leaderOf(lab);
  await withClients(lab, THREE, async (clients) => {
    const accept = (cipher: string) => Promise.all(clients.map((client) => client.acceptsCipher(cipher)));
    expect(await accept('ECDHE-RSA-AES256-GCM-SHA384')).toEqual(thrice(true));
    let output = '';
    const traffic = await underTraffic(clients, 'load/', async () => {
      output = (await lab.apply([...WITH_MANIFEST, '-v'])).stdout;
    });
    expect(output).toContain('ODD is added; NODE_NAME is added; ETCD_HEARTBEAT_INTERVAL is removed');
    expect(output).not.toMatch(/PRIVATE KEY|two words/);
    expect([...traffic.wentDown].sort()).toEqual(THREE);
    expect(traffic.wentDown.at(-1)).toBe(leader);
    expect(traffic.mostDown).toBe(1);
    expect(traffic.written.length).toBeGreaterThan(20);
    for (const client of clients) {
      const kept = new Set(await client.settledKeys('load/'));
      expect(traffic.written.filter((key) => !kept.has(key))).toEqual([]);
    }
    expect(await accept('ECDHE-RSA-AES256-GCM-SHA384')).toEqual(thrice(false));
    expect(await accept('ECDHE-RSA-AES128-GCM-SHA256')).toEqual(thrice(true));
  });
  expect(await environments()).toEqual(
    THREE.map((name) => ({
      ETCD_CIPHER_SUITES: 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256',
      ODD: ' two words "a" \'b\' $HOME ${x} $(y) %n 100% \\n `z` é {{ x }} #\n;\\',
      NODE_NAME: name,
    })),
  );
  expect(await versions(lab)).toEqual(thrice(VERSIONS.etcd));
  expect(await keysOn(lab, THREE, 'seed/')).toEqual(thrice(SEED));
});

test('the next run restarts nothing, and undoes an edit that was never loaded', async () => {
  const before = await invocations(lab);
  await lab.guest('node2').sh('echo ETCD_LOG_LEVEL=debug >>/etc/etcd/etcd.env');
  expect((await lab.apply(WITH_MANIFEST)).changed).toEqual(['node2: Write the environment file']);
  expect(await invocations(lab)).toEqual(before);
});

test('with one host gone, no second member is taken down', async () => {
  const up = THREE.slice(0, 2);
  const before = await invocations(lab, up);
  await lab.guest('node3').powerOff();
  expect((await lab.tsplay([ETCD])).problems).toMatch(/Restarting node1 would lose the quorum.*Down now: node3/);
  expect(await invocations(lab, up)).toEqual(before);
});
