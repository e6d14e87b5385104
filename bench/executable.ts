// How long the single executable takes to start, beside the npm package: npm run bench -- executable
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { folderWith, measure, median, ratio, repeat, type Sample, spread, TSPLAY, table } from './measure.js';

const executable = join(folderWith(), 'tsplay');
execFileSync(process.execPath, [fileURLToPath(new URL('../scripts/package.js', import.meta.url)), executable]);
const cwd = folderWith({ 'play.yaml': '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - command: "true"\n' });
const play = ['run', 'play.yaml'];
const withCache = (folder: string) => ({ cwd, env: { XDG_CACHE_HOME: folder } });
const first = await repeat(3, () => measure([executable, ...play], withCache(folderWith())));
const options = withCache(folderWith());
await measure([executable, ...play], options);

const rows = [];
for (const [name, args] of Object.entries({ '--version': ['--version'], 'a local play of one command': play })) {
  const [packaged, single]: Sample[][] = [[], []];
  for (let round = 0; round < 20; round++) {
    packaged.push(await measure([...TSPLAY, ...args], options));
    single.push(await measure([executable, ...args], options));
  }
  rows.push([name, spread(packaged), spread(single), ratio(median(single), median(packaged))]);
}
rows.push(['that play as the first run, which unpacks', '', spread(first), '']);
table(['command', 'npm package, seconds', 'executable, seconds', 'ratio (the target is 1.5x)'], rows);
console.log(`\nThe executable has ${Math.round(statSync(executable).size / 2 ** 20)} MiB.`);
