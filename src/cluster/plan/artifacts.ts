import { basename, join } from 'node:path';
import type { Artifact } from '../artifact.js';
import { CRI_1X } from '../containerd/keys.js';
import { tomlIn } from '../containerd/toml.js';
import type { Distribution } from '../distributions.js';
import { valueAt } from '../observe/documents.js';
import type { Settings } from '../settings/groups.js';
import { isBefore, versionOf } from '../version.js';
import { k8eChecksums } from './k8e.js';
import { withRevision } from './model.js';

export function artifactPath(root: string, { name, version, arch, url }: Artifact): string {
  return join(root, name, version, arch, basename(url));
}

type Sources = Pick<Settings, 'github_url' | 'kubernetes_download_url'>;

/** The files that the makers publish for one architecture. */
export function releases({ github_url, kubernetes_download_url }: Sources, arch: string) {
  const onGitHub = (name: string, version: string, repository: string, file: string, checksums: string): Artifact => {
    const folder = `${github_url}/${repository}/releases/download/v${version.replace('+', '%2B')}`;
    return { name, version, arch, url: `${folder}/${file}`, checksum_url: `${folder}/${checksums}` };
  };
  return {
    kubernetes(program: string, version: string): Artifact {
      const url = `${kubernetes_download_url}/release/v${version}/bin/linux/${arch}/${program}`;
      return { name: 'kubernetes', version, arch, url, checksum_url: `${url}.sha256` };
    },
    containerd(version: string, isStatic: boolean): Artifact {
      const file = `containerd${isStatic ? '-static' : ''}-${version}-linux-${arch}.tar.gz`;
      return onGitHub('containerd', version, 'containerd/containerd', file, `${file}.sha256sum`);
    },
    runc: (version: string): Artifact =>
      onGitHub('runc', version, 'opencontainers/runc', `runc.${arch}`, 'runc.sha256sum'),
    cniPlugins(version: string): Artifact {
      const file = `cni-plugins-linux-${arch}-v${version}.tgz`;
      return onGitHub('cni-plugins', version, 'containernetworking/plugins', file, `${file}.sha256`);
    },
    /** It has one release for each minor version of Kubernetes. */
    crictl(kubernetes: string): Artifact {
      const { major, minor } = versionOf(kubernetes);
      const file = `crictl-v${major}.${minor}.0-linux-${arch}.tar.gz`;
      return onGitHub('crictl', `${major}.${minor}.0`, 'kubernetes-sigs/cri-tools', file, `${file}.sha256`);
    },
    k3s(distribution: Distribution, release: string): Artifact {
      const { name } = distribution;
      const [repository, checksums] =
        name === 'k3s' ? ['k3s-io/k3s', `sha256sum-${arch}.txt`] : ['xiaods/k8e', k8eChecksums(release, arch)];
      return onGitHub(
        name,
        withRevision(release, distribution),
        repository,
        arch === 'amd64' ? name : `${name}-${arch}`,
        checksums,
      );
    },
  };
}

export const KUBERNETES_PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'] as const;

/** Up to 1.30, kubeadm reaches containerd through crictl. */
export function needsCrictl(kubernetes: string): boolean {
  return isBefore(kubernetes, '1.31');
}

/** The usual build of containerd 2.x does not start with an older glibc, as on RHEL 8, Debian 11 and Ubuntu 20.04. */
export function needsStaticContainerd(version: string, glibc: string | null): boolean {
  return !isBefore(version, '2.0') && (glibc === null || isBefore(glibc, '2.34'));
}

export const CONTAINERD_LTS = '2.3.4';
export const CONTAINERD_1X = '1.7.34';

/** The containerd for a host that has none, with the reason if it is one that no longer gets fixes. */
export function defaultContainerd(
  {
    containerd_default_version,
    containerd_extra_config,
  }: Pick<Settings, 'containerd_default_version' | 'containerd_extra_config'>,
  kubernetes: string,
  canGet: (version: string) => boolean,
): { version: string; whyOld?: string } {
  const old = (whyOld: string) => ({ version: CONTAINERD_1X, whyOld });
  if (containerd_default_version) return { version: containerd_default_version };
  // Kubernetes 1.36 no longer supports containerd 1.x.
  if (!isBefore(kubernetes, '1.36')) return { version: CONTAINERD_LTS };
  if (isBefore(kubernetes, '1.30')) return old(`containerd 2.x is not tested with Kubernetes ${kubernetes}`);
  if (valueAt(tomlIn(containerd_extra_config), 'plugins', CRI_1X))
    return old('containerd_extra_config is written for 1.x');
  if (!canGet(CONTAINERD_LTS) && canGet(CONTAINERD_1X)) return old(`artifact_dir has no containerd ${CONTAINERD_LTS}`);
  return { version: CONTAINERD_LTS };
}

type SiteSettings = Sources &
  Pick<
    Settings,
    | 'containerd_version'
    | 'containerd_default_version'
    | 'containerd_extra_config'
    | 'runc_version'
    | 'runc_default_version'
    | 'cni_plugins_version'
  >;

/** All that any node of a site could need, for one version and architecture. */
export function siteArtifacts(
  settings: SiteSettings,
  distribution: Distribution,
  kubernetes: string,
  arch: string,
): Artifact[] {
  const files = releases(settings, arch);
  if (distribution.steps === 'k3s') return [files.k3s(distribution, kubernetes)];
  const containerd = settings.containerd_version || defaultContainerd(settings, kubernetes, () => true).version;
  return [
    ...KUBERNETES_PROGRAMS.map((program) => files.kubernetes(program, kubernetes)),
    ...(needsCrictl(kubernetes) ? [files.crictl(kubernetes)] : []),
    files.cniPlugins(settings.cni_plugins_version),
    files.containerd(containerd, false),
    ...(needsStaticContainerd(containerd, null) ? [files.containerd(containerd, true)] : []),
    files.runc(settings.runc_version || settings.runc_default_version),
  ];
}
