// The systems and versions that the roles are written for. docs/support.md says which of them have run.
import { isBefore, versionOf } from '../version.js';
import { k8eUnpublished } from './k8e.js';
import { type Refusal, refuseIf, releaseOf, type Situation } from './model.js';
import { planUpgrade, versionDifferences } from './upgrade.js';

const FAMILIES = ['Debian', 'RedHat'];
const ARCHITECTURES = ['amd64', 'arm64'];

/** By the name that facts give. Another member of the two families has numbers of its own, and is let through. */
const OLDEST_SYSTEMS: Readonly<Record<string, string>> = {
  Debian: '11',
  Ubuntu: '20.04',
  ...{ RedHat: '8', CentOS: '8', Rocky: '8', AlmaLinux: '8', OracleLinux: '8' },
};

const SYSTEMS = 'Debian 11, Ubuntu 20.04, RHEL 8 or later, and their relatives';
const OLDEST = { kubernetes: '1.23', containerd: '1.6' };

/** What runs already is not judged: only what the run would install. */
export function supportRefusals(situation: Situation): Refusal[] {
  const { declared, host, membership, distribution } = situation;
  const { os, osVersion, osFamily, systemd, arch } = host.machine;
  const { settings } = declared;
  const oldest = OLDEST_SYSTEMS[os];
  const isOld = !membership.member && oldest && osVersion && isBefore(`${osVersion}.0`, `${oldest}.0`);
  const release = releaseOf(situation);
  const isUpgraded = settings.prepare_upgrade
    ? planUpgrade(situation).needed
    : settings.prepare_apply && versionDifferences(situation).length > 0;
  const installs = release !== '' && (!membership.member || isUpgraded);
  const unpublished =
    installs && distribution.name === 'k8e' && settings.artifact_download && k8eUnpublished(release, arch);
  const containerd =
    settings.containerd_version || (host.containerd?.program ? '' : settings.containerd_default_version);
  const installsContainerd = host.containerd && containerd && containerd !== host.containerd.program?.version;
  return [
    ...refuseIf(
      !FAMILIES.includes(osFamily) || isOld,
      `unsupported OS: ${`${os} ${osVersion}`.trim()}. tsplay supports ${SYSTEMS}`,
      'os',
    ),
    ...refuseIf(!systemd, 'unsupported OS: the host does not run systemd'),
    ...refuseIf(
      !ARCHITECTURES.includes(arch),
      `unsupported architecture: ${arch}. tsplay supports ${ARCHITECTURES.join(' and ')}`,
      'architecture',
    ),
    ...refuseIf(
      !membership.member && release && (isBefore(release, OLDEST.kubernetes) || versionOf(release).major > 1),
      `unsupported version: Kubernetes ${release}. tsplay supports 1.x from ${OLDEST.kubernetes}`,
      'versions',
    ),
    ...refuseIf(
      installsContainerd && (isBefore(containerd, OLDEST.containerd) || versionOf(containerd).major > 2),
      `unsupported version: containerd ${containerd}. tsplay supports 1.x from ${OLDEST.containerd}, and 2.x`,
      'versions',
    ),
    ...refuseIf(unpublished, `unsupported version: ${unpublished}`, 'versions'),
  ];
}
