// Ten times the hosts, and ten times the tasks, converged: npm run bench -- scale [hosts|tasks]
import { startSshd } from '../test/support/sshd.js';
import { measure, ratio, type Sample, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const only = process.argv[2];
const sshd = await startSshd({ hosts: only === 'tasks' ? 1 : 1000 });

async function converged(hosts: number, tasks: number): Promise<Sample> {
  const work = workload(
    Array.from({ length: hosts }, (_, index) => sshd.hostVars(index + 1)),
    tasks,
  );
  work.wipe();
  await measure([...TSPLAY, 'run', ...work.args], { cwd: work.cwd });
  return measure([...TSPLAY, 'run', ...work.args, '--fail-on-change'], { cwd: work.cwd });
}

async function compare(small: [hosts: number, tasks: number], large: [hosts: number, tasks: number]) {
  const [a, b] = [await converged(...small), await converged(...large)];
  const figures = ({ seconds, cpuSeconds, megabytes }: Sample): number[] => [seconds, cpuSeconds, megabytes];
  return [
    [small.join(' x '), ...figures(a).map((figure) => figure.toPrecision(3))],
    [
      large.join(' x '),
      ...figures(b).map((figure, index) => `${figure.toPrecision(3)} (${ratio(figure, figures(a)[index])})`),
    ],
  ];
}

try {
  const byHosts = only === 'tasks' ? [] : await compare([100, 30], [1000, 30]);
  const byTasks = only === 'hosts' ? [] : await compare([1, 1000], [1, 10_000]);
  table(['hosts x tasks', 'seconds', "controller's CPU, s", 'MB'], [...byHosts, ...byTasks]);
} finally {
  await sshd.stop();
}
