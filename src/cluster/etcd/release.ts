import type { Artifact } from '../artifact.js';
import { archOf } from '../observe/machine.js';
import { refined, type Shape, version } from '../settings/shape.js';
import { isBefore } from '../version.js';

export const etcdVersion: Shape<string> = refined(version, (given) =>
  isBefore(given, '3.4.0')
    ? { message: `is ${given}, but new members join as learners`, fix: 'Use 3.4 or later.' }
    : undefined,
);

const archiveName = (release: string, arch: string): string => `etcd-v${release}-linux-${arch}.tar.gz`;

/** `downloadUrl` is the folder of all releases or, as Kubespray has it, the address of one archive. */
export function etcdArtifact(release: string, arch: string, downloadUrl: string): Artifact {
  const url = downloadUrl.endsWith('.tar.gz')
    ? downloadUrl
    : `${downloadUrl}/v${release}/${archiveName(release, arch)}`;
  return { name: 'etcd', version: release, arch, url, checksum_url: url.replace(/[^/]*$/, 'SHA256SUMS') };
}

/** Each version has its own folder, so installing one touches no member and the old one is there to go back to. */
export const releaseFolder = (release: string): string => `/opt/etcd/${release}`;

export type Release = { folder: string; artifact: Artifact /** Below artifact_root. */; archive: string };

/** `machine` is what `uname -m` says. */
export function releaseFor(release: string, machine: string, downloadUrl: string): Release {
  const arch = archOf(machine);
  const artifact = etcdArtifact(release, arch, downloadUrl);
  const archive = `etcd/${release}/${arch}/${artifact.url.slice(artifact.url.lastIndexOf('/') + 1)}`;
  return { folder: releaseFolder(release), artifact, archive };
}
