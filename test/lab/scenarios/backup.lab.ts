import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { BACKUP, logState, readSecret, repacked, restoring, writeSecret } from '../backups.js';
import { apply, expectNoPlan, plan } from '../commands.js';
import { createdClusterVars, startCreatedCluster } from '../created-cluster.js';
import { killAfter } from '../interrupt.js';
import { type Lab, waitFor } from '../lab.js';

const FILE = 'cluster.tar.gz';
const FOLDER = '/var/backups/kubernetes';
let lab: Lab;

const declare = (vars = {}) =>
  lab.inventory({
    groups: { kube_control_plane: ['node1'], kube_node: ['node2'] },
    vars: { ...createdClusterVars, ...vars },
  });
const archives = async (): Promise<string[]> => (await lab.guest('node1').sh(`ls -A ${FOLDER}`)).split('\n');
const ofTimer = async (): Promise<string[]> => (await archives()).filter((name) => /^tsplay-.*-timer-.*gz$/.test(name));

beforeAll(async () => {
  lab = await startCreatedCluster(['node2']);
  declare();
  await lab.apply(['playbooks/add-node.yaml']);
  await writeSecret(lab, 'before');
  await lab.apply([...BACKUP, '-e', `backup_file=${FILE}`]);
});
beforeEach(({ onTestFailed }) => onTestFailed(() => logState(lab)));
afterAll(() => lab?.stop());

test('a damaged, later or foreign backup is refused, as is a restore that nobody agreed to, and nothing stops', async () => {
  const processes = () => lab.guest('node1').sh('pidof etcd kube-apiserver kubelet; ls /var/lib/etcd /var/lib/tsplay');
  const before = await processes();
  writeFileSync(join(lab.folder, 'cut.tar.gz'), readFileSync(join(lab.folder, FILE)).subarray(0, -5000));
  const later = await repacked(lab, FILE, 'later.tar.gz', 'sed -i s/format=1/format=2/ tsplay-backup');
  const foreign = await repacked(lab, FILE, 'foreign.tar.gz', 'cp pki/etcd/ca.* pki/');
  for (const [words, said] of [
    [restoring('cut.tar.gz'), 'is damaged'],
    [restoring(later), 'has format 2'],
    [restoring(foreign), 'from another cluster than node1, node2'],
    [restoring(FILE, false), 'restore_confirm=true'],
  ] as const) {
    const run = await lab.tsplay([...words]);
    expect(run.problems).toContain(said);
    expect([run.code, run.changed]).toEqual([2, []]);
  }
  expect(await processes()).toBe(before);
});

test('the timer takes backups, and deletes only the oldest of its own', async () => {
  const node = lab.guest('node1');
  const [manual = ''] = await archives();
  const old = (year: number): string => manual.replace(/manual-\d{4}/, `timer-${year}`);
  const others = [manual, 'mine.tar.gz', `${old(2001)}.keep`, old(2001).replace(/^tsplay-\w+/, 'other')];
  const anotherCluster = old(2001).replace(/^tsplay-\w+/, 'tsplay-00000000');
  await node.sh(`cd ${FOLDER}; touch ${[...others.slice(1), anotherCluster, old(2001), old(2002)].join(' ')}`);
  const soon = new Date(Date.now() + 150_000).toISOString().slice(11, 19);
  declare({ backup_schedule: `*-*-* ${soon} UTC`, backup_keep: 2 });
  await apply(lab);
  await waitFor('the timer to fire', async () => !(await ofTimer()).includes(old(2002)), { seconds: 180, every: 3 });
  const made = (await ofTimer()).filter((name) => name !== anotherCluster);
  expect(made).toHaveLength(2);
  expect(await archives()).toEqual(expect.arrayContaining([...others, anotherCluster]));
  expect(await lab.guest('node2').exists('/etc/systemd/system/tsplay-backup.timer')).toBe(false);
});

test('the plan shows a timer that is changed, stopped or failing, and one that is taken out goes', async () => {
  const node = lab.guest('node1');
  await node.sh(`systemctl stop tsplay-backup.timer; mv ${FOLDER} /root/away; touch ${FOLDER}
    ! systemctl start tsplay-backup.service; rm ${FOLDER}; mv /root/away ${FOLDER}`);
  declare({ backup_schedule: 'weekly', backup_keep: 3 });
  expect((await plan(lab)).lines).toEqual([
    expect.stringMatching(/^node1 backup schedule: \*-\*-\* \S+ UTC -> weekly$/),
    'node1 backup keep: 2 -> 3',
    'node1 backup timer: stopped -> running',
    expect.stringMatching(/^node1 backup the last backup: failed: mkdir: .*File exists -> saved$/),
  ]);
  const before = await archives();
  declare();
  await apply(lab);
  expect(await node.sh('systemctl list-units --all --no-legend "tsplay-backup*"; ls /usr/local/sbin')).not.toContain(
    'backup',
  );
  expect(await archives()).toEqual(before);
});

test("the same cluster goes back to the timer's archive, keeps its old data, and survives a kill while it is stopped", async () => {
  const [node, worker] = [lab.guest('node1'), lab.guest('node2')];
  await writeSecret(lab, 'after');
  const kubelet = await worker.invocation('kubelet');
  const words = [...restoring(`${FOLDER}/${(await ofTimer()).at(-1)}`), '-e', 'backup_host=node1'];
  await killAfter(lab, [...words, '-i', 'inventory.yaml'], 'Stop the control plane, and set its data aside');
  await lab.apply(words);
  expect([await readSecret(lab, 'before'), await readSecret(lab, 'after')]).toEqual(['before-sesame', '']);
  expect(await node.sh('grep -la after-sesame /var/lib/etcd-before-restore-*/member/snap/db')).not.toBe('');
  expect(await worker.invocation('kubelet')).not.toBe(kubelet);
  await expectNoPlan(lab);
});
