// What the text report and its live view cost, which should be under 5% of a run: npm run bench -- live-view
// Two whole runs differ by more than that by chance, so the time inside the report is counted in one real run.
import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../src/index.js';
import { TextReport } from '../src/report/text.js';
import { startSshd } from '../test/support/sshd.js';
import { table } from './measure.js';
import { workload } from './workload.js';

const rows = [];
for (const hosts of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 100]) {
  const sshd = await startSshd({ hosts });
  const { cwd, wipe } = workload(Array.from({ length: hosts }, (_, index) => sshd.hostVars(index + 1)));
  const screen = openSync(join(cwd, 'screen'), 'w');
  wipe();
  for (const state of ['fresh', 'converged']) {
    let spent = 0;
    let frames = 0;
    const report = new TextReport({
      write(text) {
        frames++;
        writeSync(screen, text);
      },
      size: () => ({ columns: 120, rows: 40 }),
      color: true,
      verbose: false,
      retry: () => '',
    });
    const timed =
      <A extends unknown[]>(work: (...args: A) => void) =>
      (...args: A): void => {
        const started = performance.now();
        work(...args);
        spent += performance.now() - started;
      };
    report.tick = timed(report.tick.bind(report));
    const { exitCode, recap } = await run({
      playbook: join(cwd, 'play.yaml'),
      inventory: [join(cwd, 'inventory.yaml')],
      onEvent: timed(report.onEvent.bind(report)),
    });
    if (exitCode !== 0) throw new Error(`The run exited with ${exitCode}.`);
    const share = `${((100 * spent) / recap.durationMs).toFixed(1)}%`;
    rows.push([`${hosts} hosts x 30 tasks, ${state}`, recap.durationMs, frames, spent.toFixed(1), share]);
  }
  closeSync(screen);
  await sshd.stop();
}
table(['run', 'ms', 'frames', 'ms in the report', 'share'], rows);
