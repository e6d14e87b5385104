// A large file beside scp, and the memory that huge files and output take: npm run bench -- transfer
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { startSshd } from '../test/support/sshd.js';
import { folderWith, measure, median, peak, ratio, repeat, spread, TSPLAY, table } from './measure.js';

const sshd = await startSshd({ hosts: 3 });
const play = (task: object): string => JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [task] }]);
const cwd = folderWith({
  'inventory.yaml': JSON.stringify({
    all: { hosts: { h1: sshd.hostVars(1), h2: sshd.hostVars(2), h3: sshd.hostVars(3) } },
  }),
  'copy.yaml': play({
    copy: { src: '{{ playbook_dir }}/big', dest: '{{ playbook_dir }}/{{ inventory_hostname }}.out' },
  }),
  'print.yaml': play({ shell: 'yes | head -c 1000000000' }),
});
const fill = (megabytes: number): unknown =>
  execFileSync('sh', ['-c', `head -c ${megabytes}000000 /dev/urandom > big`], { cwd });

async function copyWith(argv: string[]) {
  rmSync(join(cwd, 'h1.out'), { force: true });
  const sample = await measure(argv, { cwd });
  execFileSync('cmp', ['big', 'h1.out'], { cwd });
  return sample;
}

try {
  fill(200);
  const { address, sshArgs = '' } = sshd.target(1);
  const login = [...sshArgs.split(' '), '-i', sshd.privateKeyFile, '-P', String(sshd.port)];
  const turns = await repeat(9, async () => ({
    scp: await copyWith(['scp', '-q', ...login, 'big', `${sshd.user}@${address}:${cwd}/h1.out`]),
    own: await copyWith([...TSPLAY, 'run', 'copy.yaml', '-l', 'h1']),
  }));
  const [scp, own] = [turns.map((turn) => turn.scp), turns.map((turn) => turn.own)];
  fill(1000);
  const huge = [await copyWith([...TSPLAY, 'run', 'copy.yaml'])];
  const loud = [await measure([...TSPLAY, 'run', 'print.yaml'], { cwd, code: 2 })];
  table(
    ['work', 'seconds', 'to scp', 'MB'],
    [
      ['scp, 200 MB to one host', spread(scp), '', peak(scp)],
      ['tsplay, 200 MB to one host', spread(own), ratio(median(own), median(scp)), peak(own)],
      ['tsplay, 1 GB to three hosts', spread(huge), '', peak(huge)],
      ['tsplay, three hosts that print 1 GB each (refused at the limit)', spread(loud), '', peak(loud)],
    ],
  );
} finally {
  await sshd.stop();
}
