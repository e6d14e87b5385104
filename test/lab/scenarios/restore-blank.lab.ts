import { randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { BACKUP, logState, readSecret, repacked, restoring, writeSecret } from '../backups.js';
import { nodeNames } from '../cluster.js';
import { expectNoPlan } from '../commands.js';
import { ownEndpointVars, startCreatedCluster } from '../created-cluster.js';
import { askReady, prepareBlank, VIP } from '../endpoint.js';
import { killAfter } from '../interrupt.js';
import { type GuestName, type Lab, waitFor } from '../lab.js';

const FILE = 'cluster.tar.gz';
const KEY = randomBytes(32).toString('base64');
let lab: Lab;

const declare = (host: GuestName, vars = {}) =>
  lab.inventory({ groups: { kube_control_plane: [host] }, vars: { ...ownEndpointVars, ...vars } });

/** As an operator does it by hand, so that neither the inventory nor kubeadm's ConfigMap knows of it. */
async function encryptByHand(): Promise<void> {
  const node = lab.guest('node1');
  const providers = [{ secretbox: { keys: [{ name: 'mine', secret: KEY }] } }, { identity: {} }];
  const resources = [{ resources: ['secrets'], providers }];
  const config = { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources };
  await node.write('/etc/kubernetes/pki/mine.json', JSON.stringify(config), '600');
  await node.sh(`sed 's|^\\( *- \\)kube-apiserver$|&\\n\\1--encryption-provider-config=/etc/kubernetes/pki/mine.json|' \\
    /etc/kubernetes/manifests/kube-apiserver.yaml >/root/manifest; grep -q mine.json /root/manifest
    mv /root/manifest /etc/kubernetes/manifests/kube-apiserver.yaml`);
  await waitFor('the new API server', () => node.sh('pgrep -f ^kube-apiserver.*mine.json'), { seconds: 300 });
  await waitFor('it to serve', () => lab.kubectl(['get', '--raw', '/readyz']), { seconds: 300 });
}

beforeAll(async () => {
  lab = await startCreatedCluster([], ownEndpointVars);
  declare('node1');
});
beforeEach(({ onTestFailed }) => onTestFailed(() => logState(lab)));
afterAll(() => lab?.stop());

test('a backup is one private archive, in which an encrypted Secret stays encrypted', async () => {
  await encryptByHand();
  await writeSecret(lab, 'before');
  for (const [name, labels] of [
    ['old-plane', { 'node-role.kubernetes.io/control-plane': '' }],
    ['old-worker', {}],
  ]) {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name, labels } });
    await lab.kubectl(['create', '--validate=false', '-f', '-'], { input });
  }
  const run = await lab.apply([...BACKUP, '-e', `backup_file=${FILE}`, '-vv']);
  expect(run.stdout).not.toMatch(/PRIVATE KEY/);
  expect(statSync(join(lab.folder, FILE)).mode & 0o777).toBe(0o600);
  expect(await lab.guest('node1').sh('stat -c %a /var/backups/kubernetes/*')).toBe('600');
  await repacked(lab, FILE, 'copy.tar.gz', ':');
  const snapshot = readFileSync(join(lab.folder, 'copy.tar.gz.files/snapshot.db'), 'latin1');
  expect([snapshot.includes('k8s:enc:secretbox:v1:mine'), snapshot.includes('before-sesame')]).toEqual([true, false]);
});

test('the Secret is read after a restore onto a blank host of another name and address, though the first try was killed', async () => {
  await lab.remove('node1');
  await prepareBlank(await lab.addBlank('node2'));
  declare('node2', { backup_schedule: 'daily' });
  await killAfter(lab, [...restoring(FILE), '-i', 'inventory.yaml'], 'Put the restored data in place');
  const run = await lab.apply([...restoring(FILE), '-vv', '--diff']);
  expect(run.stdout).not.toMatch(/PRIVATE KEY/);
  expect(run.stdout).not.toContain(KEY);
  expect(await readSecret(lab, 'before')).toBe('before-sesame');
  expect(await nodeNames(lab)).toEqual(['node2', 'old-worker']);
  expect(run.warnings.join('\n')).toContain('-e remove_nodes=old-worker');
  expect(await lab.guest('node2').sh('ls /var/backups/kubernetes')).toMatch(/^tsplay-\S+-timer-\S+$/);
  expect(await lab.guest('node2').sh('ls /var/lib/tsplay /var/lib/etcd')).not.toMatch(/restor|unpacking/);
  const ask = askReady(VIP);
  expect(await waitFor('the virtual address', () => lab.guest('node2').sh(ask))).toBe('ok');
});

test('the plan is empty afterwards', () => expectNoPlan(lab));
