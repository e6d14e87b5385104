// 10 hosts x 30 tasks beside ansible-core, Mitogen and bare ssh2: npm run bench -- peers [RUNS OF EACH ANSIBLE]
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unpackFromSuite } from '../test/lab/build/debian.js';
import { ansibleBin } from '../test/support/ansible.js';
import { startSshd } from '../test/support/sshd.js';
import { folderWith, measure, median, peak, ratio, type Sample, spread, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const HOSTS = 10;
const OWN_RUNS = 9;
const peerRuns = Number(process.argv[2] ?? 3);

// Only the Mitogen of Debian's unstable suite runs on this Ansible.
const mitogen = folderWith();
const mitogenVersion = await unpackFromSuite(mitogen, 'sid', ['ansible-mitogen', 'python3-mitogen']);
const libraries = join(mitogen, 'usr/lib/python3/dist-packages');

const sshd = await startSshd({ hosts: HOSTS });
const work = workload(Array.from({ length: HOSTS }, (_, index) => sshd.hostVars(index + 1)));
const sockets = folderWith();
const ansibleEnv = {
  ANSIBLE_PIPELINING: '1',
  ANSIBLE_SSH_ARGS: '-o ControlMaster=auto -o ControlPersist=300s',
  ANSIBLE_SSH_CONTROL_PATH_DIR: sockets,
  ANSIBLE_REMOTE_TMP: folderWith(),
  LC_ALL: 'C.UTF-8',
};
const versionOf = (program: string): string | undefined =>
  /core ([\d.]+)/.exec(
    execFileSync('sh', ['-c', '"$0" --version </dev/null 2>&1 | cat', program], { encoding: 'utf8' }),
  )?.[1];

const core = ansibleBin('ansible-playbook');
const tools = [
  { name: 'tsplay, Handlebars', argv: [...TSPLAY, 'run'], env: {}, runs: OWN_RUNS },
  { name: 'tsplay, Jinja', argv: [...TSPLAY, 'run', '--templating', 'jinja'], env: {}, runs: OWN_RUNS },
  { name: `ansible-core ${versionOf(core)}`, argv: [core], env: ansibleEnv, runs: peerRuns },
  {
    name: `the same, with Mitogen ${mitogenVersion}`,
    argv: [core],
    env: {
      ...ansibleEnv,
      PYTHONPATH: libraries,
      ANSIBLE_STRATEGY_PLUGINS: join(libraries, 'ansible_mitogen/plugins/strategy'),
      ANSIBLE_STRATEGY: 'mitogen_linear',
    },
    runs: peerRuns,
  },
].filter(({ runs }) => runs > 0);

try {
  const results = tools.map((tool) => ({ ...tool, first: [] as Sample[], converged: [] as Sample[] }));
  const floor: Sample[] = [];
  const floorScript = fileURLToPath(new URL('floor.js', import.meta.url));
  const left = new Set<string>();
  // The tools take turns, so that a machine whose speed drifts treats them alike.
  for (let round = 0; round < OWN_RUNS; round++) {
    for (const { name, argv, env, runs, first, converged } of results) {
      if (first.length * OWN_RUNS > round * runs) continue;
      work.wipe();
      for (const samples of [first, converged]) {
        samples.push(await measure([...argv, ...work.args], { cwd: work.cwd, env }));
        if (left.add(work.fingerprint()).size > 1) throw new Error(`${name} left other files than the tool before it`);
      }
    }
    floor.push(await measure([process.execPath, floorScript, 'inventory.yaml', work.out, '30'], { cwd: work.cwd }));
  }
  const [own] = results;
  const versus = (samples: Sample[], base: Sample[]): string => ratio(median(samples), median(base));
  table(
    ['tool', 'converged, s', 'to tsplay', 'first run, s', 'to tsplay', 'largest process, MB'],
    [
      ...results.map(({ name, first, converged }) => [
        name,
        spread(converged),
        versus(converged, own.converged),
        spread(first),
        versus(first, own.first),
        peak([...first, ...converged]),
      ]),
      ['bare ssh2', spread(floor), versus(floor, own.converged), '', '', peak(floor)],
    ],
  );
  console.log('\nEvery tool left the same files.');
} finally {
  for (const socket of readdirSync(sockets)) spawnSync('ssh', ['-S', join(sockets, socket), '-O', 'exit', '127.0.1.1']);
  await sshd.stop();
}
