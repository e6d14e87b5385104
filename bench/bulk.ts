// A folder of 5,000 files beside tar through ssh, and a long loop of lineinfile: npm run bench -- bulk
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { commandLine } from '../src/transport/script.js';
import { startSshd } from '../test/support/sshd.js';
import { folderWith, measure, median, ratio, repeat, type Sample, spread, TSPLAY, table } from './measure.js';

const sshd = await startSshd({ hosts: 1 });
const play = (task: object): string => JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [task] }]);
const looped = (count: number): string =>
  play({
    lineinfile: { path: '{{ playbook_dir }}/out/lines', line: 'line {{ item }}', create: true },
    loop: Array.from({ length: count }, (_, n) => n),
  });
const cwd = folderWith({
  'inventory.yaml': JSON.stringify({ all: { hosts: { h1: sshd.hostVars(1) } } }),
  'copy.yaml': play({ copy: { src: '{{ playbook_dir }}/tree/', dest: '{{ playbook_dir }}/out' } }),
  'loop100.yaml': looped(100),
  'loop1000.yaml': looped(1000),
  ...Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`tree/d${n % 50}/f${n}`, `line of ${n}\n`.repeat(80)])),
});
const run = (playbook: string): Promise<Sample> => measure([...TSPLAY, 'run', playbook, '--output', 'json'], { cwd });

function wipe(): void {
  rmSync(join(cwd, 'out'), { recursive: true, force: true });
  mkdirSync(join(cwd, 'out'));
  execFileSync('sync', ['-f', cwd]);
}

async function copyFolder(): Promise<void> {
  const { address, sshArgs = '' } = sshd.target(1);
  const ssh = commandLine(['ssh', ...sshArgs.split(' '), '-i', sshd.privateKeyFile, '-p', `${sshd.port}`, address]);
  const tar = (then: string) => measure(['sh', '-c', `tar -cC tree . | ${ssh} "tar -xC ${cwd}/out${then}"`], { cwd });
  const ways = {
    'tar through ssh': () => tar(''),
    'the same, and a flush to disk': () => tar(` && sync -f ${cwd}/out`),
    tsplay: () => run('copy.yaml'),
  };
  const samples = Object.values(ways).map((): Sample[] => []);
  const again: Sample[] = [];
  await repeat(7, async () => {
    for (const [index, way] of Object.values(ways).entries()) {
      wipe();
      samples[index].push(await way());
      execFileSync('diff', ['-r', 'tree', 'out'], { cwd });
    }
    again.push(await run('copy.yaml'));
  });
  const names = [...Object.keys(ways), 'tsplay, with nothing to change'];
  table(
    ['5,000 files of 1 kB in 50 folders', 'seconds', 'to tar (the target is 2x)'],
    [...samples, again].map((each, index) => [names[index], spread(each), ratio(median(each), median(samples[0]))]),
  );
}

async function loop(): Promise<void> {
  const cases = [100, 1000].map((count) => ({ count, first: [] as Sample[], converged: [] as Sample[] }));
  await repeat(3, async () => {
    for (const { count, first, converged } of cases) {
      wipe();
      for (const samples of [first, converged]) samples.push(await run(`loop${count}.yaml`));
    }
  });
  const trips = ([{ output }]: Sample[]): number =>
    JSON.parse(output.trim().split('\n').at(-1) ?? '').stats.h1.roundTrips;
  table(
    ['lineinfile', 'items', 'round trips', 'seconds', 'to 100 items (the target is 11x)'],
    (['first', 'converged'] as const).flatMap((kind) =>
      cases.map(({ count, [kind]: samples }) => [
        kind,
        count,
        trips(samples),
        spread(samples),
        ratio(median(samples), median(cases[0][kind])),
      ]),
    ),
  );
}

try {
  if (process.argv[2] !== 'loop') await copyFolder();
  if (process.argv[2] !== 'folder') await loop();
} finally {
  await sshd.stop();
}
