// npm run bench -- converged-member: what add-node costs when there is nothing to do. It starts the lab.
import { Lab } from '../test/lab/lab.js';
import { ADD_NODE, declare, twoNodeCluster } from '../test/lab/nodes.js';
import { measure, median, peak, repeat, spread, table } from './measure.js';

const RUNS = 3;
const MORE_NODES = 500;

const lab = await Lab.start({ snapshot: twoNodeCluster });

async function row(what: string, ...args: string[]): Promise<(string | number)[]> {
  const argv = [...(await lab.command()), 'run', ADD_NODE, '--fail-on-change', '--output', 'json', ...args];
  const samples = await repeat(RUNS, () => measure(argv, { cwd: lab.folder }));
  const recap = JSON.parse(samples[0]?.output.trim().split('\n').at(-1) ?? '');
  const trips = Object.entries<{ roundTrips: number }>(recap.stats).map(
    ([host, stats]) => `${host}: ${stats.roundTrips}`,
  );
  return [what, trips.join(', '), spread(samples), median(samples, 'cpuSeconds').toFixed(1), peak(samples)];
}

/** Node objects with no machine behind them, which only the cluster's status has to deal with. */
async function listMoreNodes(): Promise<void> {
  const items = Array.from({ length: MORE_NODES }, (_, n) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: `listed-${n}`, labels: { 'kubernetes.io/hostname': `listed-${n}` } },
  }));
  // Else the controller manager would queue a pod of the pod network for each of them.
  await lab.kubectl(['--namespace=kube-system', 'delete', 'daemonsets', '--all', '--cascade=orphan']);
  await lab.kubectl(['create', '--validate=false', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
}

try {
  declare(lab, ['node2']);
  await lab.apply([ADD_NODE]);
  const rows = [await row('one member', '--limit', 'node2'), await row('both members')];
  await listMoreNodes();
  rows.push(await row(`one member, ${MORE_NODES} more nodes listed`, '--limit', 'node2'));
  table(['Converged run', 'Round trips', 'Seconds', 'Controller CPU seconds', 'MB'], rows);
} finally {
  await lab.stop();
}
