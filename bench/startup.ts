// How long the program takes to start, beside Node itself: npm run bench -- startup
import { folderWith, measure, median, ratio, type Sample, spread, TSPLAY, table } from './measure.js';

const cwd = folderWith({ 'play.yaml': '- hosts: localhost\n  gather_facts: false\n  tasks:\n    - command: "true"\n' });
const commands = new Map([
  ['node -e 0', [process.execPath, '-e', '0']],
  ['tsplay --version', [...TSPLAY, '--version']],
  ['a local play of one command', [...TSPLAY, 'run', 'play.yaml']],
]);
const samples = new Map<string, Sample[]>([...commands.keys()].map((name) => [name, []]));
for (let round = 0; round < 20; round++) {
  for (const [name, argv] of commands) samples.get(name)?.push(await measure(argv, { cwd }));
}
const node = median(samples.get('node -e 0') ?? []);
table(
  ['command', 'seconds', 'to Node'],
  [...samples].map(([name, taken]) => [name, spread(taken), ratio(median(taken), node)]),
);
