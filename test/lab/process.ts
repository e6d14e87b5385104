import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  onLine?: (line: string) => void;
}

// An ordinary user's PATH lacks the folders that hold mkfs.ext4 and mkswap.
const path = (): string => `${process.env.PATH}:/usr/sbin:/sbin`;

/** Starts a program that the kernel ends when this process ends, however it ends. */
export function spawnTied(argv: string[], options: SpawnOptions = {}): ChildProcess {
  const env = { ...process.env, PATH: path(), ...options.env };
  return spawn('setpriv', ['--pdeathsig', 'KILL', ...argv], { ...options, env });
}

/**
 * Like `spawnTied`, in a session of its own. Many kernels share the processors among sessions, whatever the niceness
 * of their processes. TSPLAY_LAB_NICE sets this session's; below 0 needs root.
 */
export function spawnSession(argv: string[], options: SpawnOptions): ChildProcess {
  const child = spawnTied(argv, { ...options, detached: true });
  const niceness = process.env.TSPLAY_LAB_NICE;
  if (niceness) writeFileSync(`/proc/${child.pid}/autogroup`, niceness);
  return child;
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  await new Promise((resolve) => child.once('exit', resolve).kill('SIGKILL'));
}

/** Runs a program on this machine, whatever its exit code. */
export function attempt(argv: string[], { cwd, env, input, onLine }: RunOptions = {}): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = spawnTied(argv, { cwd, env });
    let stdout = '';
    let stderr = '';
    let partial = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      const lines = (partial + text).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) onLine?.(line);
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
    });
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', reject).on('close', (code) => resolve({ code: code ?? 128, stdout, stderr }));
  });
}

export function outputOf(what: string, { code, stdout, stderr }: Outcome): string {
  if (code !== 0) throw new Error(`${what} exited with ${code}\n${stdout.slice(-4000)}${stderr.slice(-4000)}`);
  return stdout.trim();
}

/** Runs a program on this machine, and returns its trimmed output or throws. */
export async function run(argv: string[], options?: RunOptions): Promise<string> {
  return outputOf(argv.join(' '), await attempt(argv, options));
}

export async function installed(program: string): Promise<boolean> {
  return (await attempt(['sh', '-c', 'command -v "$0"', program])).code === 0;
}

export function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().on('error', reject);
    server.listen(0, '127.0.0.1', () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** Polls until `check` returns something truthy. An error counts as "not yet", and the last one is reported. */
export async function waitFor<T>(
  what: string,
  check: () => Promise<T>,
  { seconds = 300, every = 1 } = {},
): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(every * 1000);
  }
  throw new Error(`Waited ${seconds} s for ${what}`, { cause });
}

/** Runs one step, and says on stderr how long it took. */
export async function timed<T>(what: string, step: () => Promise<T>): Promise<T> {
  const started = Date.now();
  process.stderr.write(`lab: ${what} ...\n`);
  const result = await step();
  process.stderr.write(`lab: ${what}: ${((Date.now() - started) / 1000).toFixed(0)} s\n`);
  return result;
}
