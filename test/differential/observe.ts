import { execFileSync } from 'node:child_process';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Case, Observation } from './cases.js';

/** Runs a playbook with these arguments in `cwd`, and prints a line of JSON for each task. */
export type Engine = (args: string[], cwd: string) => Promise<{ code: number | null; stdout: string; stderr: string }>;

interface Printed {
  readonly msg?: unknown;
}

interface TaskLine {
  readonly type: string;
  readonly host: string;
  readonly module?: string;
  readonly status: string;
  readonly result?: Printed & { readonly results?: readonly Printed[] };
  readonly items?: readonly { readonly result?: Printed }[];
}

/** The engines differ in whether they report these as tasks of their own. */
const STRUCTURE = /^(meta|include_(tasks|role)|validate_argument_spec)$/;

/** Runs the cases twice, as one playbook, and gives what each of them did on each run. */
export async function observe(cases: readonly Case[], engine: Engine): Promise<Observation[][]> {
  process.umask(0o022);
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tsplay-differential-')));
  try {
    prepare(root, cases);
    const observed = cases.map((): Observation[] => []);
    for (let run = 0; run < 2; run++) {
      const args = ['play.yaml', '-i', 'inventory.yaml', ...cases.flatMap((each) => each.args)];
      const { code, stdout, stderr } = await engine(args, join(root, 'project'));
      const lines = stdout.split('\n').flatMap((line): TaskLine[] => (line.startsWith('{') ? [JSON.parse(line)] : []));
      const tasks = lines.filter(({ type }) => type === 'task');
      cases.forEach((each, index) => {
        const own = tasks.filter(({ host }) => host.startsWith(`case${index}_`));
        if (own.length === 0)
          throw new Error(`"${each.name}" ran no task (exit ${code}):\n${stderr}${stdout.slice(-2000)}`);
        const seen = {
          tasks: trace(own),
          files: snapshot(join(root, `case${index}`)),
          ...(each.alone && { exit: code }),
        };
        const neutral = JSON.stringify(seen).replaceAll(`${root}/case${index}`, '$d').replaceAll(root, '$root');
        observed[index]?.push(JSON.parse(neutral.replace(/case\d+_/g, 'host')));
      });
    }
    return observed;
  } finally {
    rmSync(root, { recursive: true });
  }
}

function prepare(root: string, cases: readonly Case[]): void {
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { flag: 'wx' });
  };
  let playbook = '';
  const groups: Record<string, unknown> = {};
  cases.forEach((each, index) => {
    const d = join(root, `case${index}`);
    mkdirSync(d);
    for (const [name, text] of Object.entries(each.given)) write(`case${index}/${name}`, text);
    for (const [name, text] of Object.entries(each.project))
      write(`project/${name.replace('$case', `case${index}`)}`, text);
    if (each.setup) execFileSync('sh', ['-ec', each.setup], { cwd: d });
    const hosts = Array.from({ length: each.hosts }, (_, n) => [`case${index}_${n + 1}`, { n: n + 1 }]);
    groups[`case${index}`] = { hosts: Object.fromEntries(hosts), vars: { d, peers: `case${index}` } };
    for (const play of each.plays) {
      const head = play.startsWith('import_playbook') ? '' : `hosts: case${index}\n`;
      playbook += `- ${`${head}${play}`.trimEnd().replaceAll('\n', '\n  ')}\n`;
    }
  });
  const vars = { ansible_connection: 'local', tsplay_state_dir: join(root, 'state') };
  write('project/play.yaml', playbook);
  write('project/inventory.yaml', JSON.stringify({ all: { vars, children: groups } }));
  write('project/ansible.cfg', '[defaults]\ngathering = explicit\n');
}

/** Each task's status, with what it printed if it is a `debug`. */
function trace(lines: readonly TaskLine[]): Record<string, string[]> {
  const hosts: Record<string, string[]> = {};
  for (const { host, module: written = '', status, result, items } of lines) {
    const module = written.replace(/^ansible\.\w+\./, '').replace('gather_facts', 'setup');
    if (STRUCTURE.test(module) && status !== 'failed') continue;
    const each = (items?.map((item) => item.result) ?? result?.results)?.map((item) => item?.msg ?? null);
    const printed =
      module === 'debug' && /^(ok|changed)$/.test(status) ? ` ${JSON.stringify(each ?? result?.msg, sortKeys)}` : '';
    hosts[host] = [...(hosts[host] ?? []), `${module} ${status}${printed}`];
  }
  return hosts;
}

function sortKeys(_: string, value: unknown): unknown {
  const isMapping = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isMapping ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

function snapshot(folder: string, prefix = ''): Record<string, string> {
  const entries = readdirSync(folder)
    .sort()
    .flatMap((entry) => {
      const path = join(folder, entry);
      const name = prefix + entry.replace(/\.\d+\.[\d-]+@[\d:]+~$/, '.BACKUP');
      const stats = lstatSync(path);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) return [[name, `-> ${readlinkSync(path)}`]];
      if (stats.isDirectory()) return [[name, `${mode}/`], ...Object.entries(snapshot(path, `${name}/`))];
      const content = /\.(tgz|tar|zip|xz)$/.test(entry) ? 'archive' : readFileSync(path, 'latin1');
      return [[name, `${mode}${stats.nlink > 1 ? ' linked' : ''} ${content}`]];
    });
  return Object.fromEntries(entries);
}
