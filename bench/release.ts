// The standard work beside the last release, which is built from git history: npm run bench -- release
import { releaseCommand } from '../test/lab/release.js';
import { startSshd } from '../test/support/sshd.js';
import { measure, median, ratio, repeat, type Sample, spread, TSPLAY, table } from './measure.js';
import { workload } from './workload.js';

const sshd = await startSshd({ hosts: 10 });
try {
  const work = workload(Array.from({ length: 10 }, (_, index) => sshd.hostVars(index + 1)));
  const tools = Object.entries({ 'the last release': await releaseCommand(), 'this checkout': TSPLAY }).map(
    ([name, argv]) => ({ name, argv, first: [] as Sample[], converged: [] as Sample[] }),
  );
  await repeat(25, async () => {
    for (const { argv, first, converged } of tools) {
      work.wipe();
      for (const samples of [first, converged])
        samples.push(await measure([...argv, 'run', ...work.args], { cwd: work.cwd }));
    }
  });
  table(
    ['10 hosts x 30 tasks', 'converged, s', 'ratio', 'first run, s', 'ratio'],
    tools.map((tool) => [
      tool.name,
      ...(['converged', 'first'] as const).flatMap((kind) => [
        spread(tool[kind]),
        ratio(median(tool[kind]), median(tools[0][kind])),
      ]),
    ]),
  );
} finally {
  await sshd.stop();
}
