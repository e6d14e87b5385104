import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readArchive } from '../../../../src/cluster/upkeep/backup/archive.js';
import { founderFiles } from '../../../../src/cluster/upkeep/backup/founder.js';
import { archiveWith, backupWith, FLAGS, HEADER, IMAGE, SNAPSHOT } from './archives.js';

test('an archive of format 1 describes its cluster', async () => {
  expect(await backupWith()).toMatchObject({
    ...{ taken: new Date('2026-12-29T06:00:00Z'), host: 'node1', etcd: '3.4.16', revision: 700 },
    cluster: { version: '1.33.4' },
    nodes: [{ name: 'node1', addresses: ['10.77.0.11'], isControlPlane: true }],
    fit: { image: IMAGE, encryption: '' },
  });
});

test.each([
  ['a changed key', {}, { 'pki/sa.key': 'other' }, 'pki/sa.key does not match its checksum'],
  ['a file that was added', {}, { 'pki/extra': 'x' }, 'pki/extra does not match its checksum'],
  ['a missing snapshot', {}, { 'snapshot.db': undefined }, 'it lacks snapshot.db'],
  ['a snapshot that was cut short on the host', { 'snapshot.db': SNAPSHOT.subarray(0, -9) }, {}, "etcd's own checksum"],
  ['a later format', { 'tsplay-backup': HEADER.replace('format=1', 'format=2') }, {}, 'has format 2'],
  ["another tool's archive", { 'tsplay-backup': undefined }, {}, "is no backup of tsplay's"],
])('%s is refused', async (_, changes, spoilt, message) => {
  await expect(readArchive(archiveWith(changes, spoilt))).rejects.toThrow(message);
});

test('half of an archive is refused', async () => {
  const path = archiveWith();
  writeFileSync(path, readFileSync(path).subarray(0, -200));
  await expect(readArchive(path)).rejects.toThrow('is damaged');
});

test("a blank host gets the keys, the audit policy and encryption that was set by hand, but not the old host's own key", async () => {
  const backup = await backupWith({
    'cluster/kube-apiserver.flags': `${FLAGS}\n--encryption-provider-config=/etc/mine.json`,
    'mounts/kube-apiserver/etc/mine.json': '{}',
  });
  const { files, configuration } = founderFiles(backup, {});
  const modes = Object.fromEntries(files.map(({ dest, mode }) => [dest, mode]));
  expect(modes).toMatchObject({
    ...{ '/etc/kubernetes/pki/ca.key': '0600', '/etc/kubernetes/pki/ca.crt': '0644', '/etc/mine.json': '0600' },
    '/etc/kubernetes/tsplay/audit-policy.json': '0600',
  });
  expect(modes).not.toHaveProperty(['/etc/kubernetes/pki/apiserver.key']);
  expect(configuration).toContain('"hostPath": "/etc/mine.json"');
});
