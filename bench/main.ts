// npm run bench [-- NAME [ARGUMENT...]]
import { spawnSync } from 'node:child_process';
import { cpus, loadavg, totalmem } from 'node:os';
import { fileURLToPath } from 'node:url';
import { installPackages } from '../scripts/install.js';

const ON_LOOPBACK = [
  'peers',
  'python',
  'latency',
  'clients',
  'new-host',
  'release',
  'startup',
  'executable',
  'transfer',
  'bulk',
  'scale',
  'adopt',
  'fleet',
  'inventory',
  'templates',
  'lint',
  'live-view',
];
/** These start the lab, so they run only when named. */
const IN_THE_LAB = ['etcd-pause', 'converged-member', 'converged-plan', 'join'];

const [name, ...args] = process.argv.slice(2);
if (name !== undefined && ![...ON_LOOPBACK, ...IN_THE_LAB].includes(name)) {
  console.error(`There is no benchmark "${name}". There are: ${[...ON_LOOPBACK, ...IN_THE_LAB].join(', ')}`);
  process.exit(1);
}
if (installPackages({ '/usr/bin/time': 'time' }).length > 0) throw new Error('The benchmarks need GNU time.');

console.log(`${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const each of name === undefined ? ON_LOOPBACK : [name]) {
  console.log(`\n## ${each} (load ${loadavg()[0].toFixed(1)} at the start)\n`);
  const script = fileURLToPath(new URL(`${each}.ts`, import.meta.url));
  if (spawnSync(process.execPath, ['--import', 'tsx', script, ...args], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}
