import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { nextMinorRelease } from '../build/newer.js';
import {
  declare,
  ETCD,
  FIRST_ENV,
  invocations,
  keysOn,
  SEED,
  startCluster,
  THREE,
  withClients,
} from '../etcd/cluster.js';
import type { Lab } from '../lab.js';

const SNAPSHOT = 'playbooks/etcd-snapshot.yaml';
const RESTORE = 'playbooks/etcd-restore.yaml';
const FILE = ['-e', 'etcd_snapshot_file=backup.db'];

describe('etcd, saved and restored', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startCluster();
    await lab.apply([SNAPSHOT, ...FILE]);
  });
  afterAll(() => lab?.stop());

  test('the copy is private and is never overwritten, and a member keeps only its newest snapshots', async () => {
    expect(statSync(join(lab.folder, 'backup.db')).mode & 0o777).toBe(0o600);
    expect((await lab.tsplay([SNAPSHOT, ...FILE])).problems).toContain('backup.db exists');
    const node = lab.guest('node1');
    await node.sh('cd /var/backups/etcd; touch mine.db snapshot-20200101T000000Z.db');
    await lab.apply([SNAPSHOT, '-e', 'etcd_snapshots_kept=2']);
    expect(await node.sh('ls /var/backups/etcd | xargs')).toMatch(/^mine.db( snapshot-(?!2020)\w+.db){2}$/);
  });

  test('a damaged snapshot, a partial run and --check leave the cluster running', async () => {
    const before = await invocations(lab);
    const damaged = readFileSync(join(lab.folder, 'backup.db'));
    writeFileSync(join(lab.folder, 'damaged.db'), damaged.fill(1, damaged.length - 8));
    expect((await lab.tsplay([RESTORE, '-e', 'etcd_snapshot_file=damaged.db'])).problems).toContain('sha256');
    expect((await lab.tsplay([RESTORE, ...FILE, '--limit', 'node1'])).problems).toContain('leaves out node2, node3');
    expect((await lab.tsplay([RESTORE])).problems).toContain('name the snapshot');
    await lab.apply([RESTORE, ...FILE, '--check']);
    expect(await invocations(lab)).toEqual(before);
  });

  test('a restore gives the keys back, even after one was cut off', async () => {
    await lab.guest('node1').sh('etcdctl.sh del --prefix seed/');
    await withClients(lab, ['node1'], async ([client]) => client?.put('seed/later'));
    const cut = (text: string) =>
      text.replace('- name: Put the restored data', '- fail: { msg: the cut }\n- name: Put the restored data');
    const first = await lab.tsplay([RESTORE, ...FILE], { mutate: { 'roles/etcd_restore/tasks/main.yaml': cut } });
    expect(first.problems).toContain('the cut');
    expect((await lab.tsplay([ETCD])).problems).toContain('a restore was cut off');

    await lab.apply([RESTORE, ...FILE]);
    expect(await keysOn(lab, THREE, 'seed/')).toEqual([SEED, SEED, SEED]);
    expect(await lab.guest('node2').sh('ls /var/lib/etcd | xargs')).toMatch(/^before-restore-\w+ member$/);
    expect((await lab.apply([ETCD])).changed).toEqual([]);
  });

  test('it is restored on a blank host, where 3.5 raises the revision', async () => {
    await Promise.all([lab.addBlank('node1'), lab.guest('node2').pause(), lab.guest('node3').pause()]);
    declare(lab, ['node1'], FIRST_ENV, await nextMinorRelease());
    await lab.apply([RESTORE, ...FILE]);
    expect(await keysOn(lab, ['node1'], 'seed/')).toEqual([SEED]);
    expect(await withClients(lab, ['node1'], async ([client]) => (await client?.status())?.revision)).toBeGreaterThan(
      1e9,
    );
  });
});
