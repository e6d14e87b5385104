// The longest pause that a writing client sees while three members are restarted: npm run bench -- etcd-pause [ROLLOUTS]
import { cpus, loadavg } from 'node:os';
import { underTraffic, WRITE_INTERVAL, WRITE_TIMEOUT } from '../test/lab/etcd/client.js';
import { declare, ETCD, FIRST_ENV, startCluster, THREE, withClients } from '../test/lab/etcd/cluster.js';
import { table } from './measure.js';

const rollouts = Number(process.argv[2] ?? 3);

const rows: (string | number)[][] = [];
const lab = await startCluster();
try {
  console.log(`${cpus().length} x ${cpus()[0]?.model}, three emulated guests`);
  console.log(`A write every ${WRITE_INTERVAL} ms, sent to the next member after an error or ${WRITE_TIMEOUT} ms.\n`);
  await withClients(lab, THREE, async (clients) => {
    // The first run changes nothing, and shows the pauses that the lab has anyway.
    for (let number = 0; number <= rollouts; number++) {
      declare(lab, THREE, number === 0 ? FIRST_ENV : { ...FIRST_ENV, ROLLOUT: String(number) });
      const started = Date.now();
      const { written, mostDown, longestPause } = await underTraffic(clients, `run${number}/`, () => lab.apply([ETCD]));
      const seconds = Math.round((Date.now() - started) / 1000);
      const kept = new Set(await clients[0]?.keys(`run${number}/`));
      const lost = written.filter((key) => !kept.has(key)).length;
      const name = number === 0 ? 'no change' : `rollout ${number}`;
      const cells = [
        name,
        seconds,
        written.length,
        lost,
        mostDown,
        Math.round(longestPause),
        Number(loadavg()[0]).toFixed(1),
      ];
      rows.push(cells);
    }
  });
} finally {
  await lab.stop();
}
table(['run', 'seconds', 'writes', 'lost', 'most members down', 'longest pause (ms)', 'load'], rows);
