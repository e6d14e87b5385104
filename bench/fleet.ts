// npm run bench -- fleet [NODES...]: the main job on converged members that answer over SSH from recordings.
import { hostAddress } from '../test/support/sshd.js';
import { folderWith, measure, TSPLAY, table } from './measure.js';
import { startRecordedCluster } from './recorded-cluster.js';

const JOBS = { plan: ['plan'], 'add-node': ['run', 'playbooks/add-node.yaml', '--fail-on-change'], status: ['status'] };

async function rowsFor(count: number): Promise<(string | number)[][]> {
  const nodes = Array.from({ length: count }, () => ({}));
  const hosts = await startRecordedCluster(nodes);
  try {
    const cwd = folderWith();
    await measure([...TSPLAY, 'adopt', `root@${hostAddress(1)}:${hosts.port}`, ...hosts.flags], { cwd });
    const rows = [];
    for (const [job, words] of Object.entries(JOBS)) {
      hosts.requests.length = 0;
      const { seconds, cpuSeconds, megabytes } = await measure([...TSPLAY, ...words], { cwd });
      const requests = hosts.requests.filter(({ host }) => host === 'node2').length;
      rows.push([
        job,
        count,
        requests,
        seconds.toFixed(1),
        cpuSeconds.toFixed(1),
        Math.round((cpuSeconds * 1000) / count),
        Math.round(megabytes),
      ]);
    }
    return rows;
  } finally {
    hosts.stop();
  }
}

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];
const rows = [];
for (const count of counts) rows.push(...(await rowsFor(count)));
table(['Job', 'Members', 'Probes of a worker', 'Seconds', 'CPU, s', 'CPU per member, ms', 'MB'], rows);
