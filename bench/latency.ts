// The standard work through a proxy that adds 100 ms to each round trip: npm run bench -- latency
import { proxyHost } from '../test/support/proxy.js';
import { startSshd } from '../test/support/sshd.js';
import { measure, repeat, spread, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const sshd = await startSshd({ hosts: 10 });
const proxies = await Promise.all(
  Array.from({ length: 10 }, (_, index) => proxyHost(sshd, index + 1, { latencyMs: 100 })),
);
try {
  const work = workload(proxies.map((proxy) => proxy.hostVars));
  const run = (...flags: string[]) =>
    measure([...TSPLAY, 'run', ...work.args, '--output', 'json', ...flags], { cwd: work.cwd });
  const rows = [];
  for (const state of ['first run', 'converged']) {
    for (const flags of [['--no-look-ahead'], []]) {
      const samples = await repeat(3, () => {
        if (state === 'first run') work.wipe();
        proxies[0].roundTrips = 0;
        return run(...flags);
      });
      const { stats } = JSON.parse(samples[0].output.trim().split('\n').at(-1) ?? '');
      rows.push([[state, ...flags].join(', '), spread(samples), stats.h1.roundTrips, proxies[0].roundTrips]);
    }
  }
  table(['30 tasks', 'seconds', 'round trips for tasks', 'as the proxy counts, with the login'], rows);
} finally {
  await Promise.all([...proxies.map((proxy) => proxy.stop()), sshd.stop()]);
}
