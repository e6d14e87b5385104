// Archives of the lab's created cluster, put together from its recordings. The keys and the snapshot's body are filler.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { sha256 } from '../../../../src/cluster/digest.js';
import { readProcesses } from '../../../../src/cluster/observe/running.js';
import { readArchive } from '../../../../src/cluster/upkeep/backup/archive.js';
import { backupIn } from '../../../../src/cluster/upkeep/backup/backup.js';
import { workspace } from '../../../support/cli.js';
import { recorded } from '../../situation.js';

export const { answers } = recorded('created-cluster');
const founder = recorded('founder').answers;

export const IMAGE = 'registry.lab.test:5000/kube-apiserver:v1.33.4';
export const FLAGS = ['kube-apiserver', ...(readProcesses(founder.components).get('kube-apiserver')?.words ?? [])].join(
  '\n',
);
export const HEADER = 'format=1\ntaken=20261229T060000Z\nhost=node1\nreason=manual\netcd=3.4.16\nrevision=700\n';

const body = Buffer.alloc(3 << 20, 'etcd');
export const SNAPSHOT = Buffer.concat([body, createHash('sha256').update(body).digest()]);

export const nodesJson = (nodes: Record<string, string>, controlPlane = ['node1']): string =>
  JSON.stringify({
    items: Object.entries(nodes).map(([name, address]) => ({
      metadata: { name, labels: controlPlane.includes(name) ? { 'node-role.kubernetes.io/control-plane': '' } : {} },
      status: {
        addresses: [
          { type: 'InternalIP', address },
          { type: 'Hostname', address: name },
        ],
      },
    })),
  });

type Files = Record<string, string | Buffer | undefined>;

const FILES: Files = {
  'tsplay-backup': HEADER,
  'snapshot.db': SNAPSHOT,
  ...Object.fromEntries(
    ['ca.key', 'sa.key', 'sa.pub', 'front-proxy-ca.crt', 'front-proxy-ca.key', 'etcd/ca.crt', 'etcd/ca.key'].map(
      (name) => [`pki/${name}`, name],
    ),
  ),
  'pki/ca.crt': founder.ca.out.replace('found\n', ''),
  'manifests/kube-apiserver.yaml': `spec: { containers: [{ image: "${IMAGE}" }] }`,
  'mounts/kube-apiserver/etc/kubernetes/tsplay/audit-policy.json': '{}',
  'mounts/kube-apiserver/etc/kubernetes/pki/apiserver.key': "the old host's own",
  'cluster/kube-apiserver.flags': FLAGS,
  'cluster/version.json': answers.version.out,
  'cluster/configmaps.json': answers.settings.out,
  'cluster/public.json': JSON.stringify({ items: [{ data: { kubeconfig: answers.clusterInfo.out } }] }),
  'cluster/nodes.json': nodesJson({ node1: '10.77.0.11' }),
  'cluster/server': `${/.*server:.*/.exec(answers.kubeconfig.out)}\n`,
  'cluster/hosts': answers.hosts.out,
  'cluster/registries': 'registry.lab.test:5000\n',
};

/** The path of an archive with some files changed. `spoilt` is laid over them once the checksums are made. */
export function archiveWith(changes: Files = {}, spoilt: Files = {}): string {
  const present = (files: Files) => Object.entries(files).filter(([, content]) => content !== undefined);
  const files = { ...FILES, ...changes };
  const SHA256SUMS = present(files)
    .map(([name, content]) => `${sha256(Buffer.from(content))}  ./${name}\n`)
    .join('');
  const all = present({ ...files, SHA256SUMS, ...spoilt });
  const folder = workspace(Object.fromEntries(all));
  execFileSync('tar', ['-czf', 'archive', ...all.map(([name]) => name)], { cwd: folder });
  return join(folder, 'archive');
}

export const backupWith = async (changes?: Files) => backupIn(await readArchive(archiveWith(changes)));
