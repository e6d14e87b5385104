// One new host among nine converged ones, with and without look-ahead: npm run bench -- new-host
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isRoot, type Sshd, type SshdOptions, startSshd } from '../test/support/sshd.js';
import { folderWith, measure, median, ratio, repeat, type Sample, spread, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const ROUNDS = 45;

async function compare(title: string, servers: readonly Sshd[]): Promise<void> {
  const work = workload(servers.map((sshd) => sshd.hostVars()));
  const run = (...flags: string[]) =>
    measure([...TSPLAY, 'run', ...work.args, '--output', 'json', ...flags], { cwd: work.cwd });
  const withNewHost = (...flags: string[]) => {
    rmSync(join(work.out, 'h1'), { recursive: true });
    mkdirSync(join(work.out, 'h1'));
    return run(...flags);
  };
  work.wipe();
  await run();
  const ways = new Map([
    ['one new host, `--no-look-ahead`', () => withNewHost('--no-look-ahead')],
    ['one new host', () => withNewHost()],
    ['no new host', () => run()],
  ]);
  const samples = new Map<string, Sample[]>([...ways.keys()].map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) for (const [name, way] of ways) samples.get(name)?.push(await way());
  const [base] = [...samples.values()];
  const trips = ({ output }: Sample): number => JSON.parse(output.trim().split('\n').at(-1) ?? '').stats.h2.roundTrips;
  table(
    [title, 'seconds', 'to the first row', "a converged host's round trips"],
    [...samples].map(([name, taken]) => [
      name,
      spread(taken),
      ratio(median(taken), median(base)),
      Math.max(...taken.map(trips)),
    ]),
  );
}

async function onTenHosts(title: string, options: () => SshdOptions): Promise<void> {
  const servers = await repeat(10, () => startSshd({ hosts: 1, ...options() }));
  await compare(title, servers).finally(() => Promise.all(servers.map((sshd) => sshd.stop())));
}

/** tsplay tells machines apart by their boot id. */
const ownBootId = (): SshdOptions => ({
  mounts: `mount --bind '${folderWith({ id: `${randomUUID()}\n` })}/id' /proc/sys/kernel/random/boot_id`,
});

if (isRoot) await onTenHosts('10 machines', ownBootId);
else console.log('Skipped: only root can give each host a boot id of its own.');
await onTenHosts('10 hosts on one kernel', () => ({}));
