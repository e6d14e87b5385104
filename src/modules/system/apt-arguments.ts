import type { Arguments } from '../arguments.js';
import { retryArguments } from './apt-get.js';

export const aptArguments = {
  name: {
    type: 'strings',
    aliases: ['package', 'pkg'],
    description:
      'Packages: `NAME`, `NAME=VERSION`, `NAME>=VERSION` or `NAME/RELEASE`. Names and versions may hold `*`.',
  },
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'latest', 'absent', 'build-dep', 'fixed'],
    description: '`build-dep` installs what is needed to build them; `fixed` also repairs broken dependencies.',
  },
  deb: { type: 'str', description: 'A .deb file to install: a path on the host, or a URL that the host fetches.' },
  upgrade: {
    type: 'str',
    choices: ['no', 'yes', 'safe', 'full', 'dist'],
    description: 'Upgrade everything. `full` and `dist` may remove packages to do so.',
  },
  update_cache: { type: 'bool', aliases: ['update-cache'], description: 'Update the package lists first.' },
  cache_valid_time: {
    type: 'int',
    default: 0,
    description: 'Update the lists only if they are older than this many seconds.',
  },
  ...retryArguments,
  purge: { type: 'bool', default: false, description: 'Remove configuration files along with packages.' },
  autoremove: { type: 'bool', default: false, description: 'Remove dependencies that nothing needs any more.' },
  autoclean: { type: 'bool', default: false, description: 'Delete downloaded packages that are no longer offered.' },
  clean: { type: 'bool', default: false, description: 'Delete all downloaded packages.' },
  only_upgrade: { type: 'bool', default: false, description: 'Leave out the packages that are not installed.' },
  default_release: { type: 'str', aliases: ['default-release'], description: 'The release to prefer.' },
  install_recommends: {
    type: 'bool',
    aliases: ['install-recommends'],
    description: "Install recommended packages too. The host's setting if left out.",
  },
  allow_downgrade: {
    type: 'bool',
    default: false,
    aliases: ['allow-downgrade', 'allow_downgrades', 'allow-downgrades'],
    description: 'Allow an older version to replace a newer one.',
  },
  allow_change_held_packages: { type: 'bool', default: false, description: 'Allow changes to packages on hold.' },
  allow_unauthenticated: {
    type: 'bool',
    default: false,
    aliases: ['allow-unauthenticated'],
    description: 'Allow packages whose signature cannot be checked.',
  },
  force: { type: 'bool', default: false, description: 'All three `allow_` arguments at once.' },
  fail_on_autoremove: { type: 'bool', default: false, description: 'Fail rather than remove any package.' },
  dpkg_options: {
    type: 'strings',
    default: 'force-confdef,force-confold',
    description: 'Options for dpkg, without their dashes.',
  },
  policy_rc_d: {
    type: 'int',
    description: 'What policy-rc.d answers meanwhile: 101 keeps packages from starting services.',
  },
  lock_timeout: { type: 'int', default: 60, description: 'Seconds to wait while another program holds the lock.' },
  force_apt_get: {
    type: 'bool',
    description: 'Either value does the same: tsplay always uses apt-get, never aptitude.',
  },
} as const;

export type Apt = Arguments<typeof aptArguments>;
