import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const TSPLAY = [process.execPath, fileURLToPath(new URL('../bin/tsplay.js', import.meta.url))];

const scratch = mkdtempSync(join(tmpdir(), 'tsplay-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** A folder that holds these files until the benchmark ends. */
export function folderWith(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(scratch, 'w'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export interface Sample {
  readonly seconds: number;
  /** The largest resident size of the process, or of any one of its children. */
  readonly megabytes: number;
  readonly cpuSeconds: number;
  readonly output: string;
}

/** Runs a whole process under GNU time. It must exit with `code`. */
export async function measure(argv: readonly string[], { cwd = scratch, env = {}, code = 0 } = {}): Promise<Sample> {
  const [usage, log] = [join(scratch, 'usage'), join(scratch, 'log')];
  // A file, since Ansible refuses the pipes that Node makes.
  const out = openSync(log, 'w');
  const started = performance.now();
  const child = spawn('/usr/bin/time', ['-qo', usage, '-f', '%M %U %S', ...argv], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', out, out],
  });
  const [status] = await once(child, 'exit');
  const seconds = (performance.now() - started) / 1000;
  closeSync(out);
  const output = readFileSync(log, 'utf8');
  if (status !== code) throw new Error(`${argv.join(' ')} exited with ${status}:\n${output.slice(-3000)}`);
  const [kilobytes = 0, user = 0, system = 0] = readFileSync(usage, 'utf8').split(' ').map(Number);
  return { seconds, megabytes: kilobytes / 1024, cpuSeconds: user + system, output };
}

export async function repeat<T>(times: number, once: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await once());
  return results;
}

export function median(samples: readonly Sample[], key: Exclude<keyof Sample, 'output'> = 'seconds'): number {
  const values = samples.map((sample) => sample[key]).sort((a, b) => a - b);
  return (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
}

/** The median, then the least and the most, and how many runs there were. */
export function spread(samples: readonly Sample[]): string {
  const seconds = samples.map((sample) => sample.seconds);
  const show = (value: number): string => value.toPrecision(3);
  return `${show(median(samples))} (${show(Math.min(...seconds))}-${show(Math.max(...seconds))}, n=${samples.length})`;
}

export function ratio(a: number, b: number): string {
  return `${(a / b).toPrecision(3)}x`;
}

export function peak(samples: readonly Sample[]): number {
  return Math.round(Math.max(...samples.map((sample) => sample.megabytes)));
}

export function table(head: readonly string[], rows: readonly (readonly (string | number)[])[]): void {
  for (const cells of [head, head.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}
