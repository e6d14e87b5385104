import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { nextMinorRelease } from '../build/newer.js';
import { underTraffic } from '../etcd/client.js';
import {
  declare,
  ETCD,
  FIRST_ENV,
  invocations,
  keysOn,
  onEach,
  restarted,
  runningEnv,
  SEED,
  startCluster,
  THREE,
  versions,
  withClients,
} from '../etcd/cluster.js';
import { type Lab, VERSIONS } from '../lab.js';
import { kill, spawnTied } from '../process.js';

const NEW_ENV = { ETCD_SNAPSHOT_COUNT: '5000' };
const thrice = <T>(value: T): T[] => [value, value, value];

describe('etcd, on three members', () => {
  let lab: Lab;
  beforeEach(async () => {
    lab = await startCluster();
  });
  afterEach(() => lab?.stop());

  const environments = () => onEach(lab, THREE, runningEnv);

  test('a changed, an added and a removed entry reach every member, one at a time and with no write lost', async () => {
    await onEach(lab, THREE, (guest) => guest.sh('echo OLD_ENTRY=1 >>/etc/etcd/etcd.env'));
    for (const name of THREE)
      await lab.guest(name).sh('systemctl restart etcd; until etcdctl.sh endpoint health; do :; done');
    const env = {
      ETCD_HEARTBEAT_INTERVAL: '150',
      ODD: ' two words "a" \'b\' $HOME ${x} $(y) %n 100% \\n `z` é #\n;\\',
    };
    declare(lab, THREE, env);

    await withClients(lab, THREE, async (clients) => {
      const statuses = await Promise.all(clients.map((client) => client.status()));
      const leader = THREE[statuses.findIndex(({ leads }) => leads)];
      let output = '';
      const traffic = await underTraffic(clients, 'load/', async () => {
        output = (await lab.apply([ETCD])).stdout;
      });
      expect(output).toContain('ETCD_HEARTBEAT_INTERVAL is changed; ODD is added; OLD_ENTRY is removed');
      expect(output).not.toContain('PRIVATE KEY');
      expect([...traffic.wentDown].sort()).toEqual(THREE);
      expect(traffic.wentDown.at(-1)).toBe(leader);
      expect(traffic.mostDown).toBe(1);
      expect(traffic.written.length).toBeGreaterThan(20);
      for (const client of clients) {
        const kept = new Set(await client.keys('load/'));
        expect(traffic.written.filter((key) => !kept.has(key))).toEqual([]);
      }
    });
    expect(await environments()).toEqual(thrice(env));
    expect((await lab.apply([ETCD])).changed).toEqual([]);
  });

  test('no change restarts nothing, and --check shows a change without making it', async () => {
    const before = await invocations(lab);
    expect((await lab.apply([ETCD])).changed).toEqual([]);
    declare(lab, THREE, NEW_ENV, { etcd_version: VERSIONS.etcd });
    expect(restarted(await lab.apply([ETCD, '--check', '--diff'])).sort()).toEqual(THREE);
    expect(await invocations(lab)).toEqual(before);
    expect(
      await onEach(lab, THREE, (guest) => guest.sh('ls /opt/etcd | xargs; grep -c COUNT /etc/etcd/etcd.env || :')),
    ).toEqual(thrice(`${VERSIONS.olderEtcd} current\n0`));
  });

  test('an edit that was never loaded is undone, or loaded if it is what is declared', async () => {
    const node = lab.guest('node2');
    const before = await invocations(lab);
    const edit = `sed -i 's/^ETCD_HEARTBEAT_INTERVAL=.*/ETCD_HEARTBEAT_INTERVAL="150"/' /etc/etcd/etcd.env`;
    await node.sh(edit);
    expect((await lab.apply([ETCD])).changed).toEqual(['node2: Write the environment file']);
    expect(await invocations(lab)).toEqual(before);

    await node.sh(edit);
    declare(lab, THREE, { ETCD_HEARTBEAT_INTERVAL: '150' });
    const run = await lab.apply([ETCD, '--limit', 'node2']);
    expect(run.changed).not.toContain('node2: Write the environment file');
    expect(await environments()).toEqual([FIRST_ENV, { ETCD_HEARTBEAT_INTERVAL: '150' }, FIRST_ENV]);
  });

  test("with etcd-operator's fault put back, comparing versions alone, a new environment reaches no member", async () => {
    declare(lab, THREE, NEW_ENV);
    const versionOnly = (text: string) => text.replace(/ {2}\{\{#each[\s\S]*\{\{\/each\}\}\n/, '');
    await lab.apply([ETCD], { mutate: { 'roles/etcd_member/templates/drift.txt.hbs': versionOnly } });
    expect(await environments()).toEqual(thrice(FIRST_ENV));
  });

  test('a rollout that was cut off is finished by the next run', async () => {
    declare(lab, THREE, NEW_ENV);
    const argv = [...(await lab.command()), 'run', ETCD, '--output', 'json'];
    const child = spawnTied(argv, { cwd: lab.folder, stdio: ['ignore', 'pipe', 'inherit'] });
    const closed = once(child, 'close');
    if (!child.stdout) throw new Error('tsplay has no stdout');
    const written: string[] = [];
    for await (const line of createInterface(child.stdout)) {
      const { task, status, host } = JSON.parse(line);
      if (task === 'Write the environment file' && status === 'changed' && written.push(host) === 2) break;
    }
    await kill(child);
    await closed;
    expect(written).toHaveLength(2);

    const finished = restarted(await lab.apply([ETCD]));
    expect(finished).not.toContain(written[0]);
    expect(await environments()).toEqual(thrice(NEW_ENV));
    expect(await keysOn(lab, THREE, 'seed/')).toEqual(thrice(SEED));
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
    expect(await onEach(lab, THREE, (guest) => guest.sh('grep -c many /etc/etcd/etcd.env || :'))).toEqual(thrice('0'));
    expect(await environments()).toEqual(thrice(FIRST_ENV));
    expect(await versions(lab)).toEqual(thrice(VERSIONS.olderEtcd));
  });

  test('with one member down, no second one is taken down, until the first is back', async () => {
    const up = THREE.slice(0, 2);
    const before = await invocations(lab, up);
    declare(lab, THREE, NEW_ENV);
    await lab.guest('node3').sh('systemctl stop etcd');
    const limited = await lab.tsplay([ETCD, '--limit', 'node1']);
    expect(limited.code, limited.problems).toBe(2);
    expect(limited.problems).toMatch(/Restarting node1 would lose the quorum.*Down now: node3/);
    expect(await invocations(lab, up)).toEqual(before);

    expect(restarted(await lab.apply([ETCD]))[0]).toBe('node3');
    expect(await environments()).toEqual(thrice(NEW_ENV));

    const after = await invocations(lab, up);
    declare(lab, THREE, FIRST_ENV);
    await lab.guest('node3').powerOff();
    const unreachable = await lab.tsplay([ETCD]);
    expect(unreachable.problems).toMatch(/would lose the quorum.*Down now: node3/);
    expect(await invocations(lab, up)).toEqual(after);
  });

  test('an EtcdCluster manifest upgrades the version and replaces the environment', async () => {
    const manifest = readFileSync(new URL('../etcd/etcd-cluster.yaml', import.meta.url), 'utf8');
    lab.file('manifests/etcd.yaml', manifest.replace('3.5.0', VERSIONS.etcd));
    const otherCipher = 'ECDHE-RSA-AES256-GCM-SHA384';
    await withClients(lab, THREE, async (clients) => {
      const accept = (cipher: string) => Promise.all(clients.map((client) => client.acceptsCipher(cipher)));
      expect(await accept(otherCipher)).toEqual(thrice(true));
      await lab.apply([ETCD, '-e', 'etcd_manifest=manifests/etcd.yaml']);
      expect(await accept(otherCipher)).toEqual(thrice(false));
      expect(await accept('ECDHE-RSA-AES128-GCM-SHA256')).toEqual(thrice(true));
    });
    const ciphers = 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256';
    expect(await environments()).toEqual(
      THREE.map((name) => ({ ETCD_LOG_LEVEL: 'debug', ETCD_CIPHER_SUITES: ciphers, NODE_NAME: name })),
    );
    expect(await versions(lab)).toEqual(thrice(VERSIONS.etcd));
    expect(await keysOn(lab, THREE, 'seed/')).toEqual(thrice(SEED));
  });

  test('3.4 becomes 3.5, and goes back only by restoring the snapshot from before', async () => {
    const next = await nextMinorRelease();
    declare(lab, THREE, { ETCD_NO_SUCH_SETTING: '1' }, next);
    const upgrade = await lab.apply([ETCD]);
    expect(upgrade.stdout + upgrade.stderr).toContain('ignores ETCD_NO_SUCH_SETTING');
    expect(await versions(lab)).toEqual(thrice(next.etcd_version));
    expect(await keysOn(lab, THREE, 'seed/')).toEqual(thrice(SEED));

    declare(lab, THREE, FIRST_ENV, { etcd_version: '3.6.0' });
    expect((await lab.tsplay([ETCD])).problems).toContain('asks for 3.5.26 or later');
    declare(lab, THREE, FIRST_ENV, { etcd_version: VERSIONS.olderEtcd });
    const downgrade = await lab.tsplay([ETCD]);
    expect(downgrade.problems).toContain('would be a downgrade');
    expect(downgrade.changed).toEqual([]);

    const [, file, host] = /The snapshot is (\S+) on (\w+)/.exec(upgrade.stdout) ?? [];
    await lab.apply(['playbooks/etcd-restore.yaml', '-e', `etcd_snapshot_file=${file} etcd_snapshot_host=${host}`]);
    expect(await versions(lab)).toEqual(thrice(VERSIONS.olderEtcd));
    expect(await keysOn(lab, THREE, 'seed/')).toEqual(thrice(SEED));
  });
});
