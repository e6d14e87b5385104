import type { Writable } from 'node:stream';
import type { Script } from './script.js';

/** How to reach one host. Fields left out come from ~/.ssh/config and then OpenSSH's defaults. */
export interface Target {
  readonly kind: 'ssh' | 'local';
  /** Without it, ssh2 is used unless the host's settings need the OpenSSH program. */
  readonly client?: 'ssh2' | 'openssh';
  readonly address: string;
  readonly port?: number;
  readonly user?: string;
  readonly password?: string;
  readonly privateKeyFile?: string;
  /** OpenSSH options as on its command line: `-o StrictHostKeyChecking=no -J jump`. */
  readonly sshArgs?: string;
  readonly connectTimeoutMs?: number;
}

/** Asks the operator a question. There is none when there is no terminal. */
export type Prompt = (question: string, options: { readonly secret: boolean }) => Promise<string>;

export interface Become {
  readonly user: string;
  readonly password?: string;
}

/** Bytes for a script's standard input. A stream must yield exactly `size` bytes. */
export type Input = Buffer | { readonly size: number; open(): AsyncIterable<Buffer> };

export interface RunOptions {
  readonly become?: Become;
  /** Exported in the script's subshell; never on a command line. */
  readonly env?: Readonly<Record<string, string>>;
  /** The folder to start in. A user who may not enter it starts where the connection does. */
  readonly cwd?: string;
  /** Without it the script reads /dev/null. Input that is cut short ends early, so check its size or sum. */
  readonly stdin?: Input;
  /** Receives standard output as it comes, with backpressure, instead of `Output.stdout`. It is not ended. */
  readonly stdout?: Writable;
  /** Promises that no process of the script outlives it, which makes it cheaper to start. */
  readonly leavesNoDaemon?: boolean;
  /** A probe for the same round trip, which starts when the script has ended. Its signal ends only the probe. See `Output.probed`. */
  readonly thenProbe?: { readonly script: Script; readonly signal?: AbortSignal };
  /** Ends the script and its children on the host, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface ProbeOptions extends Pick<RunOptions, 'become' | 'env' | 'cwd' | 'signal'> {
  /** Set if no task waits for it yet. It goes behind the other probes of its round trip. */
  readonly ahead?: boolean;
}

export interface Output {
  readonly rc: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  /** The answer to `thenProbe`. There is none behind streamed input, or if the shell ends first. */
  readonly probed?: Promise<Output | undefined>;
}

export interface HeldLock {
  readonly held: true;
  /** The output of the script that came along. */
  readonly output?: Output;
  /** Takes it again if its shell has gone. Rejects if another run has had it meanwhile. */
  confirm(): Promise<void>;
  /** Has it count as held for so long from now, whatever becomes of the connection. 0 ends that. */
  reserve(seconds: number): Promise<void>;
  release(): Promise<void>;
}

export type LockAttempt = HeldLock | { readonly held: false; readonly holder: string };

/** One host. It connects on first use, and again after a loss. Each script runs in its own subshell. */
export interface Connection {
  /** Runs a read-only script. Probes made in the same turn of the event loop share a round trip, and are retried. */
  probe(script: Script, options?: ProbeOptions): Promise<Output>;
  /** Runs a script that may change the host. It is never sent twice. Calls overlap, each on its own shell. */
  run(script: Script, options?: RunOptions): Promise<Output>;
  /**
   * Tries once to take the lock `name`, kept in the folder that the shell word `folder` gives. A remote shell holds
   * it, so it dies with the connection. `holder` is what a rival is told. The read-only script `then` runs in the
   * same round trip, once the lock is held.
   */
  lock(folder: Script, name: string, holder: string, become?: Become, then?: Script): Promise<LockAttempt>;
  /** Drops the connection, so that the next script logs in afresh. Locks are taken again. */
  reset(): Promise<void>;
  close(): Promise<void>;
  readonly roundTrips: number;
}

/** The host cannot be reached, or was lost. `outcomeUnknown` is set if a script may or may not have run. */
export class UnreachableError extends Error {
  constructor(
    message: string,
    readonly outcomeUnknown: boolean = false,
  ) {
    super(message);
    this.name = 'UnreachableError';
  }
}

/** The host is there but the script could not be carried out: sudo refused, or the output was over the limit. */
export class ShellError extends Error {
  override readonly name = 'ShellError';
}
