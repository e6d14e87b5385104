// Sets a fresh machine up: node scripts/setup.js [tests]
import {
  installAnsible,
  installDependencies,
  installFromCondaForge,
  installPackages,
  unpackPackage,
} from './install.js';

const REQUIRED = {
  sshd: 'openssh-server',
  'ssh-keygen': 'openssh-client',
  curl: 'curl',
  git: 'git',
  unzip: 'unzip',
  zip: 'zip',
  xz: 'xz-utils',
  wget: 'wget',
  gpg: 'gnupg',
  perl: 'perl',
  openssl: 'openssl',
};
// A test that needs one of these is shown as skipped without it.
const OPTIONAL = {
  sudo: 'sudo',
  dropbear: 'dropbear-bin',
  rsync: 'rsync',
  busybox: 'busybox-static',
  tcsh: 'tcsh',
  zsh: 'zsh',
  fish: 'fish',
  chromium: 'chromium',
  '/usr/lib/openssh/regress/misc/sk-dummy/sk-dummy.so': 'openssh-tests',
};

installDependencies();
if (process.argv[2] === 'tests') {
  const missing = installPackages({ ...REQUIRED, ...OPTIONAL }).filter((program) => program in REQUIRED);
  if (missing.length > 0) {
    console.error(`The tests need these programs, which could not be installed: ${missing.join(', ')}`);
    process.exit(1);
  }
  installAnsible();
  installFromCondaForge('actionlint', 'actionlint', 'actionlint');
  installFromCondaForge('krb5', 'krb5', 'kinit');
  unpackPackage('docker-registry', 'usr/bin/docker-registry');
}
