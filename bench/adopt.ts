// npm run bench -- adopt [NODES...]: recorded hosts on loopback, which answer over SSH and execute nothing.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { probeRequest } from '../src/transport/protocol.js';
import { quote } from '../src/transport/script.js';
import { hostAddress } from '../test/support/sshd.js';
import { folderWith, measure, median, peak, ratio, repeat, spread, TSPLAY, table } from './measure.js';
import { startRecordedCluster } from './recorded-cluster.js';

const RUNS = 3;
/** About what a real node takes to run the probes. */
const ANSWER_MS = 300;
const FLOOR = fileURLToPath(new URL('adopt-floor.js', import.meta.url));

async function row(count: number): Promise<(string | number)[]> {
  const nodes = Array.from({ length: count }, (_, index) => ({ labels: { rack: `r${index % 10}` } }));
  const hosts = await startRecordedCluster(nodes, { delayMs: ANSWER_MS });
  try {
    const adopt = ['adopt', `root@${hostAddress(1)}:${hosts.port}`, ...hosts.flags, '--output', 'json'];
    const ours = await repeat(RUNS, () => measure([...TSPLAY, ...adopt], { cwd: folderWith() }));
    const { stats } = JSON.parse(ours[0]?.output.trim().split('\n').at(-1) ?? '');
    const trips = Object.values<{ roundTrips: number }>(stats).reduce((sum, each) => sum + each.roundTrips, 0);
    const [first, second] = hosts.requests.slice(0, 2).map(({ scripts }) => ({
      text: probeRequest(
        '0'.repeat(24),
        scripts.map((script) => `eval ${quote(script)}`),
      ),
      marks: scripts.length,
    }));
    const addresses = nodes.slice(1).map((_, index) => hostAddress(index + 2));
    const plan = {
      port: hosts.port,
      key: hosts.privateKeyFile,
      first: hostAddress(1),
      addresses,
      cluster: first,
      node: second,
    };
    const file = join(folderWith({ plan: JSON.stringify(plan) }), 'plan');
    const floor = await repeat(RUNS, () => measure([process.execPath, FLOOR, file]));
    const cpu = median(ours, 'cpuSeconds').toFixed(1);
    return [count, trips, spread(ours), cpu, peak(ours), spread(floor), ratio(median(ours), median(floor))];
  } finally {
    hosts.stop();
  }
}

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5, 50, 500];
const rows = [];
for (const count of counts) rows.push(await row(count));
table(['Nodes', 'Round trips', 'adopt, s', 'CPU, s', 'MB', 'Bare ssh2, s', 'Ratio'], rows);
