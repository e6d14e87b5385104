import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Outcome, run } from './process.js';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));

export interface TaskEvent {
  type: 'task';
  host: string;
  task: string;
  role?: string;
  status: 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable';
  reason?: string;
  [more: string]: unknown;
}

export interface Run extends Outcome {
  tasks: TaskEvent[];
  recap: Record<string, Record<TaskEvent['status'], number>>;
  /** "host: task" for each task that changed something. */
  changed: string[];
  warnings: string[];
  /** stderr and the tasks that failed: give it to `expect` as the message. */
  problems: string;
}

/** Edits to a private copy of the bundled files, by path (`roles/...`, `playbooks/...`). */
export type Mutations = Record<string, (text: string) => string>;

/** Builds a copy of tsplay in `folder`, laid out as installed, and returns the command that runs it. */
export async function install(folder: string, mutations: Mutations = {}): Promise<string[]> {
  await run([process.execPath, join(checkout, 'scripts/bundle.js'), join(folder, 'dist')]);
  for (const name of ['package.json', 'playbooks', 'roles']) {
    cpSync(join(checkout, name), join(folder, name), { recursive: true });
  }
  symlinkSync(join(checkout, 'node_modules'), join(folder, 'node_modules'));
  for (const [path, mutate] of Object.entries(mutations)) {
    const before = readFileSync(join(folder, path), 'utf8');
    const after = mutate(before);
    if (after === before) throw new Error(`The mutation of ${path} changed nothing`);
    writeFileSync(join(folder, path), after);
  }
  return [process.execPath, join(folder, 'dist/cli.js')];
}

/** Makes the single executable in `folder`, and returns a command that runs it with the system's programs but no Node. */
export async function installExecutable(folder: string): Promise<string[]> {
  const bin = join(folder, 'bin');
  await run([process.execPath, join(checkout, 'scripts/package.js'), join(bin, 'tsplay')]);
  for (const name of readdirSync('/usr/bin')) {
    if (!/^(node|nodejs|npm|npx|tsplay)$/.test(name)) symlinkSync(join('/usr/bin', name), join(bin, name));
  }
  return ['env', `PATH=${bin}`, `XDG_CACHE_HOME=${join(folder, 'cache')}`, 'tsplay'];
}

export function parseRun(outcome: Outcome): Run {
  const events = outcome.stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const tasks: TaskEvent[] = events.filter((event) => event.type === 'task');
  const failed = tasks.filter(({ status }) => status === 'failed' || status === 'unreachable');
  return {
    ...outcome,
    tasks,
    recap: events.find((event) => event.type === 'recap')?.hosts ?? {},
    changed: tasks.filter(({ status }) => status === 'changed').map(({ host, task }) => `${host}: ${task}`),
    warnings: events.filter((event) => event.type === 'warning').map((event) => event.message),
    problems: [outcome.stderr, ...failed.map((event) => JSON.stringify(event))].join('\n'),
  };
}
