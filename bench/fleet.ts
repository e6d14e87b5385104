// npm run bench -- fleet: the main job on converged members that answer over SSH from recordings.
import { hostAddress } from '../test/support/sshd.js';
import { folderWith, measure, median, peak, ratio, repeat, type Sample, spread, TSPLAY, table } from './measure.js';
import { startRecordedCluster } from './recorded-cluster.js';

const ADD_NODE = ['run', 'playbooks/add-node.yaml', '--fail-on-change'];
const JOBS = { plan: ['plan'], 'add-node': ADD_NODE, status: ['status'] };

/** A cluster with an inventory of all its members. */
async function fleetOf(count: number) {
  const hosts = await startRecordedCluster(Array.from({ length: count }, () => ({})));
  const cwd = folderWith();
  await measure([...TSPLAY, 'adopt', `root@${hostAddress(1)}:${hosts.port}`, ...hosts.flags], { cwd });
  async function run(words: readonly string[]): Promise<Sample & { probes: number }> {
    hosts.requests.length = 0;
    const sample = await measure([...TSPLAY, ...words], { cwd });
    return { ...sample, probes: hosts.requests.filter(({ host }) => host === 'node2').length };
  }
  return { count, run, stop: hosts.stop };
}

async function takingTurns(counts: readonly number[], rounds: number, jobs: readonly (readonly string[])[]) {
  const fleets = [];
  try {
    for (const count of counts) fleets.push(await fleetOf(count));
    const cases = jobs.map((words) => fleets.map((fleet) => ({ ...fleet, words, samples: [] })));
    await repeat(rounds, async () => {
      for (const { run, words, samples } of cases.flat()) samples.push(await run(words));
    });
    return cases;
  } finally {
    for (const { stop } of fleets) stop();
  }
}

const whole = await takingTurns([100, 1000], 3, Object.values(JOBS));
table(
  ['job', 'members', 'probes of a worker', 'seconds', "controller's CPU, s", 'to 100', 'for a member, ms', 'MB'],
  whole.flatMap((cases, index) =>
    cases.map(({ count, samples }) => {
      const cpu = median(samples, 'cpuSeconds');
      const figures = [
        cpu.toFixed(1),
        ratio(cpu, median(cases[0].samples, 'cpuSeconds')),
        ((cpu * 1000) / count).toFixed(1),
      ];
      return [Object.keys(JOBS)[index], count, samples[0].probes, spread(samples), ...figures, peak(samples)];
    }),
  ),
);

const [one] = await takingTurns([2, 502], 9, [[...ADD_NODE, '--limit', 'node2']]);
table(
  ['add-node on one member, among', 'seconds', 'ratio (the target is 1.2x)'],
  one.map(({ count, samples }) => [count, spread(samples), ratio(median(samples), median(one[0].samples))]),
);
