// The standard converged run through the OpenSSH program, beside ssh2: npm run bench -- clients
import { opensshVersion } from '../src/transport/ssh/version.js';
import { startSshd } from '../test/support/sshd.js';
import { measure, median, ratio, type Sample, spread, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const sshd = await startSshd({ hosts: 10 });
try {
  const work = workload(Array.from({ length: 10 }, (_, index) => sshd.hostVars(index + 1)));
  const run = (flags: readonly string[]) =>
    measure([...TSPLAY, 'run', ...work.args, '--fail-on-change', ...flags], { cwd: work.cwd });
  work.wipe();
  await measure([...TSPLAY, 'run', ...work.args], { cwd: work.cwd });
  // Left alone, ssh picks a post-quantum key exchange, which ssh2 lacks.
  const sameExchange = ['-e', '{"ansible_ssh_extra_args": "-o KexAlgorithms=curve25519-sha256"}'];
  const clients = [
    { name: 'ssh2', flags: ['-c', 'ssh2'] },
    { name: `${opensshVersion()}`, flags: ['-c', 'openssh'] },
    { name: `${opensshVersion()}, with ssh2's key exchange`, flags: ['-c', 'openssh', ...sameExchange] },
  ].map((client) => ({ ...client, samples: [] as Sample[] }));
  for (let round = 0; round < 5; round++) {
    for (const { flags, samples } of clients) samples.push(await run(flags));
  }
  table(
    ['10 hosts x 30 tasks', 'seconds', 'to ssh2 (the target is 1.5x)'],
    clients.map(({ name, samples }) => [name, spread(samples), ratio(median(samples), median(clients[0].samples))]),
  );
} finally {
  await sshd.stop();
}
