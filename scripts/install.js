// Installs what the tests, the lab and the benchmarks need. It runs before any dependency is there, so it uses none.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function succeeds(command, ...args) {
  console.error(`+ ${command} ${args.join(' ')}`);
  return spawnSync(command, args, { cwd: root, stdio: ['inherit', 2, 2] }).status === 0;
}

/** A program's name is looked for on the PATH and in /usr/sbin. A path is taken as it is. */
export function isInstalled(program) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return program.startsWith('/') ? existsSync(program) : folders.some((folder) => existsSync(join(folder, program)));
}

export function installDependencies() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(join(root, 'node_modules', name)))) return;
  if (!succeeds('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-dry-run', '--no-global'))
    throw new Error('npm ci failed');
}

/** Installs the Debian package of each missing program, and returns the programs that are still missing. */
export function installPackages(packageOf) {
  const missing = () => Object.keys(packageOf).filter((program) => !isInstalled(program));
  if (missing().length === 0 || !isInstalled('apt-get')) return missing();
  // Without a terminal sudo cannot ask for a password, and must not wait for one.
  const sudo = process.getuid() === 0 ? [] : ['sudo', ...(process.stdin.isTTY ? [] : ['-n'])];
  const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
  succeeds(...apt, 'update');
  const install = (...programs) =>
    succeeds(...apt, 'install', '-y', '--no-install-recommends', ...programs.map((program) => packageOf[program]));
  // One package that this system does not have should not keep the others out.
  if (!install(...missing())) for (const program of missing()) install(program);
  return missing();
}

/** Installs a conda-forge package in .cache/NAME if micromamba is there, and says whether `program` then is. */
export function installFromCondaForge(name, spec, program) {
  const prefix = join(root, '.cache', name);
  if (existsSync(join(prefix, 'bin', program))) return true;
  return isInstalled('micromamba') && succeeds('micromamba', 'create', '-yq', '-p', prefix, '-c', 'conda-forge', spec);
}

/** Unpacks a Debian package in .cache/NAME. Installing it would start its service on this machine. */
export function unpackPackage(name, program) {
  const folder = join(root, '.cache', name);
  if (existsSync(join(folder, program)) || !isInstalled('apt-get')) return;
  mkdirSync(folder, { recursive: true });
  succeeds('sh', '-c', 'cd "$0" && apt-get -qq download "$1" && dpkg-deb -x ./*.deb . && rm ./*.deb', folder, name);
}

/** The real Ansible, which the differential tests compare with: conda-forge's, or else Debian's. */
export function installAnsible() {
  if (process.env.TSPLAY_ANSIBLE_BIN || installFromCondaForge('ansible', 'ansible-core=2.20', 'ansible-playbook'))
    return;
  installPackages({ 'ansible-playbook': 'ansible-core' });
}
