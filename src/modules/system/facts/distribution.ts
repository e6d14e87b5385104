import type { Dict } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import { keyValues } from '../survey.js';
import type { Collector, Findings } from './collector.js';

/** The ID in os-release, with the distribution's name and family as playbooks spell them. */
const DISTRIBUTIONS = new Map<string, readonly [name: string, family: string]>([
  ['almalinux', ['AlmaLinux', 'RedHat']],
  ['alpine', ['Alpine', 'Alpine']],
  ['amzn', ['Amazon', 'RedHat']],
  ['arch', ['Archlinux', 'Archlinux']],
  ['centos', ['CentOS', 'RedHat']],
  ['debian', ['Debian', 'Debian']],
  ['fedora', ['Fedora', 'RedHat']],
  ['flatcar', ['Flatcar', 'Flatcar']],
  ['gentoo', ['Gentoo', 'Gentoo']],
  ['kylin', ['Kylin Linux Advanced Server', 'RedHat']],
  ['linuxmint', ['Linux Mint', 'Debian']],
  ['ol', ['OracleLinux', 'RedHat']],
  ['openeuler', ['openEuler', 'RedHat']],
  ['opensuse-leap', ['openSUSE Leap', 'Suse']],
  ['opensuse-tumbleweed', ['openSUSE Tumbleweed', 'Suse']],
  ['raspbian', ['Debian', 'Debian']],
  ['rhel', ['RedHat', 'RedHat']],
  ['rocky', ['Rocky', 'RedHat']],
  ['sles', ['SLES', 'Suse']],
  ['suse', ['SUSE', 'Suse']],
  ['ubuntu', ['Ubuntu', 'Debian']],
]);

function assignments(text: string): Map<string, string> {
  return new Map([...keyValues(text, '=')].map(([key, value]) => [key, value.replace(/^(["'])(.*)\1$/, '$2')]));
}

/** os-release gives only the major version on Debian and CentOS. */
function fullVersion(id: string, found: Findings): string | undefined {
  if (id === 'debian' || id === 'raspbian') return /^\d+\.\d+/.exec(found.file('/etc/debian_version'))?.[0];
  return id === 'centos' ? /\d+\.\d+/.exec(found.file('/etc/centos-release'))?.[0] : undefined;
}

function readDistribution(found: Findings): Dict {
  const os = assignments(found.file('/etc/os-release') || found.file('/usr/lib/os-release'));
  const id = os.get('ID')?.toLowerCase() ?? '';
  const name = DISTRIBUTIONS.get(id)?.[0] ?? os.get('NAME') ?? (found.output('uname').split(' ')[0] || 'NA');
  const relative = [id, ...(os.get('ID_LIKE')?.split(' ') ?? [])].find((like) => DISTRIBUTIONS.has(like));
  const family = DISTRIBUTIONS.get(relative ?? '')?.[1] ?? name;
  const version = fullVersion(id, found) ?? os.get('VERSION_ID') ?? 'NA';
  const [major = 'NA', minor] = version.split('.');
  const codename = os.get('VERSION_CODENAME') || /\((.+)\)/.exec(os.get('VERSION') ?? '')?.[1];
  const release = os.get('NAME') === 'CentOS Stream' ? 'Stream' : family === 'Suse' ? (minor ?? '0') : codename;
  return {
    distribution: name,
    distribution_version: version,
    distribution_major_version: major,
    ...(name === 'Debian' && minor !== undefined && { distribution_minor_version: minor }),
    distribution_release: release ?? (id === 'fedora' ? '' : 'NA'),
    os_family: family,
  };
}

const OS_RELEASE = ['/etc/os-release', '/usr/lib/os-release'];

export const distribution: Collector = {
  subsets: ['distribution', 'distribution_version', 'distribution_major_version', 'distribution_release', 'os_family'],
  files: [...OS_RELEASE, '/etc/debian_version', '/etc/centos-release'],
  commands: { uname: sh`uname -snrvm` },
  read: readDistribution,
};

export const lsb: Collector = {
  subsets: ['lsb'],
  files: ['/etc/lsb-release'],
  commands: { lsb: sh`command -v lsb_release >/dev/null && lsb_release -a` },
  read(found) {
    const printed = keyValues(found.output('lsb'), ':');
    const saved = assignments(found.file('/etc/lsb-release'));
    const release = printed.get('Release') ?? saved.get('DISTRIB_RELEASE');
    const facts = {
      id: printed.get('Distributor ID') ?? saved.get('DISTRIB_ID'),
      description: printed.get('Description') ?? saved.get('DISTRIB_DESCRIPTION'),
      codename: printed.get('Codename') ?? saved.get('DISTRIB_CODENAME'),
      release,
      major_release: release?.split('.')[0],
    };
    return { lsb: Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined)) as Dict };
  },
};

/** Each family's own package managers come first, because a host may have another's as a tool. */
const PACKAGE_MANAGERS = [
  ['apt', '/usr/bin/apt-get', 'Debian'],
  ['dnf5', '/usr/bin/dnf5', 'RedHat'],
  ['dnf', '/usr/bin/dnf', 'RedHat'],
  ['yum', '/usr/bin/yum', 'RedHat'],
  ['zypper', '/usr/bin/zypper', 'Suse'],
  ['apk', '/sbin/apk', 'Alpine'],
  ['pacman', '/usr/bin/pacman', 'Archlinux'],
  ['portage', '/usr/bin/emerge', 'Gentoo'],
] as const;

export const packageManager: Collector = {
  subsets: ['pkg_mgr'],
  files: OS_RELEASE,
  paths: PACKAGE_MANAGERS.map(([, path]) => path),
  read(found) {
    const installed = PACKAGE_MANAGERS.filter(([, path]) => found.exists(path));
    const { os_family: family } = readDistribution(found);
    return { pkg_mgr: (installed.find(([, , home]) => home === family) ?? installed[0])?.[0] ?? 'unknown' };
  },
};

const INIT_SYSTEMS = [
  ['systemd', '/run/systemd/system'],
  ['openrc', '/sbin/openrc'],
  ['sysvinit', '/etc/init.d'],
] as const;

export const serviceManager: Collector = {
  subsets: ['service_mgr'],
  files: ['/proc/1/comm'],
  paths: INIT_SYSTEMS.map(([, path]) => path),
  read(found) {
    const first = found.file('/proc/1/comm').replace(/^(openrc|runit)-init$/, '$1');
    if (first !== '' && first !== 'init' && !first.endsWith('sh')) return { service_mgr: first };
    return { service_mgr: INIT_SYSTEMS.find(([, path]) => found.exists(path))?.[0] ?? 'service' };
  },
};
