import {
  type Become,
  type Connection,
  type LockAttempt,
  type Output,
  type ProbeOptions,
  type RunOptions,
  UnreachableError,
} from './connection.js';
import { type Deferred, deferred, onAbort, unlessAborted } from './deferred.js';
import type { Dial } from './link.js';
import { Lock } from './lock.js';
import { Pool } from './pool.js';
import { evaluation, newTag } from './protocol.js';
import type { Script } from './script.js';
import { Displaced, type Shell } from './shell.js';
import { NeedsTerminal } from './start-failure.js';

/** How often work that is safe to repeat is tried when the connection is lost under it. */
const ATTEMPTS = 3;

interface Probe extends Deferred<Output> {
  readonly command: string;
  readonly become: Become | undefined;
  readonly signal: AbortSignal | undefined;
  readonly ahead: boolean;
  losses: number;
}

export class HostConnection implements Connection {
  roundTrips = 0;
  private pool: Pool | undefined;
  private preparing: Promise<Pool> | undefined;
  private dialing = new AbortController();
  private readonly locks = new Set<Lock>();
  private readonly gathered: Probe[] = [];
  /** Counts calls of `close`, so that work begun before one does not connect again after it. */
  private closings = 0;
  private readonly sudo = { needsTerminal: false };

  constructor(
    private readonly dial: Dial,
    private readonly tag: string = newTag(),
  ) {}

  async probe(script: Script, { become, env, cwd, signal, ahead = false }: ProbeOptions = {}): Promise<Output> {
    signal?.throwIfAborted();
    const probe = { ...deferred<Output>(), command: evaluation(script, env, cwd), become, signal, ahead, losses: 0 };
    this.gather(probe);
    return unlessAborted(probe.promise, signal);
  }

  async run(script: Script, options: RunOptions = {}): Promise<Output> {
    const { become, env, cwd, signal, thenProbe } = options;
    signal?.throwIfAborted();
    const command = evaluation(script, env, cwd);
    const borrowing = this.borrow(become);
    const { pool, shell } = await unlessAborted(borrowing, signal).catch((error: unknown) => {
      borrowing.then(
        (late) => late.pool.giveBack(late.shell),
        () => {},
      );
      throw error;
    });
    const unwatch = onAbort(signal, () => shell.stop(signal?.reason));
    try {
      signal?.throwIfAborted();
      this.roundTrips++;
      const output = await shell.run(command, options, thenProbe && evaluation(thenProbe.script, env, cwd));
      void output.probed?.finally(onAbort(thenProbe?.signal, () => shell.stop()));
      return output;
    } catch (error) {
      if (!this.curedByTerminal(error)) throw error;
    } finally {
      unwatch();
      pool.giveBack(shell);
    }
    return this.run(script, options);
  }

  async lock(folder: Script, name: string, holder: string, become?: Become, then?: Script): Promise<LockAttempt> {
    const lock = new Lock(folder, name, holder, become);
    const ask = <T>(request: (pool: Pool) => Promise<T>): Promise<T> =>
      this.withPool((pool) => {
        this.roundTrips++;
        return request(pool);
      });
    const output = await ask((pool) => lock.take(pool, then));
    if (typeof output === 'string') return { held: false, holder: output };
    this.locks.add(lock);
    return {
      held: true,
      output: then && output,
      confirm: async () => void (await this.connected()),
      reserve: (seconds) => ask(() => lock.reserve(seconds)),
      release: () => {
        this.locks.delete(lock);
        return lock.release();
      },
    };
  }

  /** The host may be rebooting, so this does not wait to hear that the locks are free: taking them again copes. */
  reset(): Promise<void> {
    return this.drop({ awaitLocks: false });
  }

  private async drop(options: { readonly awaitLocks: boolean }): Promise<void> {
    this.dialing.abort(new UnreachableError('the connection was closed'));
    this.dialing = new AbortController();
    const { pool } = this;
    this.pool = undefined;
    this.preparing = undefined;
    await pool?.close(options);
  }

  async close(): Promise<void> {
    this.locks.clear();
    for (const probe of this.gathered.splice(0)) probe.reject(new UnreachableError('the connection was closed'));
    this.closings++;
    await this.drop({ awaitLocks: true });
  }

  /** A pool that is logged in and holds every lock. */
  private connected(): Promise<Pool> | Pool {
    if (this.preparing) return this.preparing;
    if (this.pool && this.pool.lost === undefined && [...this.locks].every((lock) => lock.held)) return this.pool;
    const preparing = this.prepare(this.dialing.signal).finally(() => {
      if (this.preparing === preparing) this.preparing = undefined;
    });
    this.preparing = preparing;
    return preparing;
  }

  private async prepare(signal: AbortSignal): Promise<Pool> {
    for (let attempt = 1; ; attempt++) {
      const pool = this.pool && this.pool.lost === undefined ? this.pool : await this.logIn(signal);
      try {
        await this.retakeLocks(pool);
        return pool;
      } catch (error) {
        if (pool.lost === undefined || attempt === ATTEMPTS) throw error;
      }
    }
  }

  private async logIn(signal: AbortSignal): Promise<Pool> {
    await this.pool?.close({ awaitLocks: false });
    signal.throwIfAborted();
    const link = await this.dial(signal);
    if (signal.aborted) link.close();
    signal.throwIfAborted();
    this.pool = new Pool(link, this.dial, this.tag, this.sudo);
    return this.pool;
  }

  private async retakeLocks(pool: Pool): Promise<void> {
    for (const lock of this.locks) {
      if (lock.held) continue;
      this.roundTrips++;
      const rival = await lock.take(pool);
      if (typeof rival === 'string') {
        throw new UnreachableError(`the lock "${lock.name}" was lost, and has since been taken by ${rival}`);
      }
      if (!this.locks.has(lock)) await lock.release();
    }
  }

  /** Does something that is safe to repeat, and again on a new login if this one is lost. */
  private async withPool<T>(action: (pool: Pool) => Promise<T>): Promise<T> {
    const { closings } = this;
    for (let attempt = 1; ; attempt++) {
      const pool = await this.connected();
      try {
        return await action(pool);
      } catch (error) {
        if (this.curedByTerminal(error)) continue;
        if (!(error instanceof UnreachableError)) throw error;
        if (pool.lost === undefined || attempt >= ATTEMPTS || closings !== this.closings) {
          throw new UnreachableError(error.message);
        }
      }
    }
  }

  /** Whether the shell failed for want of a terminal, in which case the next ones have one. */
  private curedByTerminal(error: unknown): boolean {
    this.sudo.needsTerminal ||= error instanceof NeedsTerminal;
    return error instanceof NeedsTerminal;
  }

  private borrow(become: Become | undefined): Promise<{ pool: Pool; shell: Shell }> {
    return this.withPool(async (pool) => ({ pool, shell: await pool.take(become) }));
  }

  private gather(probe: Probe): void {
    if (this.gathered.push(probe) > 1) return;
    setImmediate(() => {
      const batches = new Map<string, Probe[]>();
      for (const each of this.gathered.splice(0)) {
        const key = each.become ? `${each.become.user}\0${each.become.password}` : '';
        const batch = batches.get(key);
        if (batch) batch.push(each);
        else batches.set(key, [each]);
      }
      for (const batch of batches.values()) {
        this.send(batch).catch((error: unknown) => {
          for (const each of batch) each.reject(error);
        });
      }
    });
  }

  private async send(batch: readonly Probe[]): Promise<void> {
    const { closings } = this;
    const { pool, shell } = await this.borrow(batch[0]?.become);
    const probes = batch.filter((probe) => !probe.signal?.aborted).sort((a, b) => Number(a.ahead) - Number(b.ahead));
    if (probes.length > 0) {
      this.roundTrips++;
      const answers = shell.probe(
        probes.map((probe) => probe.command),
        probes.filter((probe) => !probe.ahead).length,
      );
      probes.forEach((probe, index) => {
        answers[index]
          ?.finally(onAbort(probe.signal, () => shell.stop()))
          .then(probe.resolve, (error: unknown) => this.retry(probe, error, closings === this.closings));
      });
    }
    pool.giveBack(shell);
  }

  private retry(probe: Probe, error: unknown, stillOpen: boolean): void {
    if (probe.signal?.aborted) return;
    if (stillOpen && (error instanceof Displaced || this.curedByTerminal(error))) this.gather(probe);
    else if (!(error instanceof UnreachableError)) probe.reject(error);
    // An error without `outcomeUnknown` is from a shell that never started, and would only happen again.
    else if (stillOpen && error.outcomeUnknown && ++probe.losses < ATTEMPTS) this.gather(probe);
    else probe.reject(new UnreachableError(error.message));
  }
}
