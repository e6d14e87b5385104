import { type Become, ShellError, UnreachableError } from './connection.js';
import { atMost, type Deferred, deferred, onAbort } from './deferred.js';
import type { Dial, Link } from './link.js';
import { reader } from './protocol.js';
import { Shell, STOP_TIMEOUT_MS } from './shell.js';

/** With a lock or two this stays within the 10 channels that OpenSSH allows by default. */
const MAX_SHELLS = 8;

interface Waiter extends Deferred<Shell> {
  readonly become: Become | undefined;
}

/** The shells of one login. A pool is not repaired: once it has lost its link, the connection makes another. */
export class Pool {
  /** More than one only where MaxSessions leaves no room for a working shell beside a lock's. */
  private readonly links: Link[];
  private readonly workers = new Set<Shell>();
  private readonly reserved = new Set<Shell>();
  private readonly idle = new Set<Shell>();
  private readonly opening: (Become | undefined)[] = [];
  private waiters: Waiter[] = [];
  private limit = MAX_SHELLS;
  private readonly closing = new AbortController();

  constructor(
    private link: Link,
    private readonly dial: Dial,
    readonly tag: string,
    private readonly sudo: { readonly needsTerminal: boolean },
  ) {
    this.links = [link];
  }

  /** Why the pool can no longer be used, if so. */
  get lost(): string | undefined {
    if (this.closing.signal.aborted) return 'the connection was closed';
    return this.links.find((link) => link.lost !== undefined)?.lost;
  }

  /** Borrows a shell, which must be given back. */
  take(become: Become | undefined): Promise<Shell> {
    const waiter = { ...deferred<Shell>(), become: this.effective(become) };
    this.waiters.push(waiter);
    this.serve();
    return waiter.promise;
  }

  giveBack(shell: Shell): void {
    void shell.free.then(() => {
      if (shell.usable) this.idle.add(shell);
      this.serve();
    });
  }

  /** A shell that runs no scripts, so that nothing inherits its descriptors and no abort ends it. */
  async reserve(become: Become | undefined): Promise<Shell> {
    const user = this.effective(become);
    const shell = await this.openAnywhere(user);
    this.reserved.add(shell);
    void shell.gone.then(() => this.reserved.delete(shell));
    await shell.ready;
    return shell;
  }

  /** Ends a reserved shell that holds nothing any more, so that closing need not wait for it. */
  dismiss(shell: Shell): void {
    this.reserved.delete(shell);
    shell.stop();
  }

  /** Locks go last, so that a rival never starts while a script of ours is still running. */
  async close({ awaitLocks }: { readonly awaitLocks: boolean }): Promise<void> {
    const reason = this.lost ?? 'the connection was closed';
    this.closing.abort(new UnreachableError(reason));
    this.serve();
    // A lock that was not released stands until every shell of the run has gone, the idle ones too.
    const awaitIdle = awaitLocks && this.reserved.size > 0;
    const stop = (shells: ReadonlySet<Shell>): Promise<unknown> => {
      for (const shell of shells) shell.stop(new UnreachableError(reason, true));
      return Promise.all([...shells].filter((shell) => awaitIdle || !this.idle.has(shell)).map((shell) => shell.gone));
    };
    await atMost(STOP_TIMEOUT_MS, stop(this.workers));
    const released = stop(this.reserved);
    if (awaitLocks) await atMost(STOP_TIMEOUT_MS, released);
    for (const link of this.links) link.close();
  }

  private effective(become: Become | undefined): Become | undefined {
    if (!become || become.user === this.link.user) return undefined;
    if (/[\n\r\0]/.test(become.user + (become.password ?? ''))) {
      throw new ShellError('the user and the password for sudo cannot hold a line break');
    }
    return become;
  }

  private serve(): void {
    const lost = this.lost;
    if (lost !== undefined) {
      for (const waiter of this.waiters.splice(0)) waiter.reject(new UnreachableError(lost));
      return;
    }
    this.waiters = this.waiters.filter((waiter) => !this.lendIdle(waiter));
    if (this.waiters.length === 0) return;
    const shells = [...this.workers];
    const coming = [
      ...this.opening,
      ...shells.filter((s) => s.usable && s.aftermath === 'settling').map((s) => s.become),
    ];
    let leaving = shells.filter((shell) => !shell.usable).length;
    for (const { become } of this.waiters) {
      const index = coming.findIndex((other) => sameUser(other, become));
      if (index >= 0) coming.splice(index, 1);
      else if (this.isTryingPassword(become)) continue;
      else if (this.workers.size + this.opening.length < this.limit) void this.grow(become);
      else if (leaving > 0) leaving--;
      else this.evictIdle();
    }
  }

  /** A password is tried on one shell at a time, because many failures at once could lock the account. */
  private isTryingPassword(become: Become | undefined): boolean {
    return become?.password !== undefined && this.opening.some((other) => sameUser(other, become));
  }

  private lendIdle(waiter: Waiter): boolean {
    for (const shell of this.idle) {
      if (!shell.usable || !sameUser(shell.become, waiter.become)) continue;
      this.idle.delete(shell);
      waiter.resolve(shell);
      return true;
    }
    return false;
  }

  private evictIdle(): void {
    const [spare] = [...[...this.workers].filter((s) => s.usable && s.aftermath === 'lingering'), ...this.idle];
    if (!spare) return;
    this.idle.delete(spare);
    spare.stop();
  }

  private async grow(become: Become | undefined): Promise<void> {
    this.opening.push(become);
    try {
      const shell = await this.openWorker(become);
      if (!shell) return;
      await shell.ready;
      this.workers.add(shell);
      this.idle.add(shell);
      shell.onDelay = (): void => this.serve();
      void shell.gone.then(() => {
        this.workers.delete(shell);
        this.idle.delete(shell);
        this.serve();
      });
    } catch (error) {
      for (const waiter of this.waiters) if (sameUser(waiter.become, become)) waiter.reject(error);
      this.waiters = this.waiters.filter((waiter) => !sameUser(waiter.become, become));
    } finally {
      this.opening.splice(this.opening.indexOf(become), 1);
      this.serve();
    }
  }

  private async openWorker(become: Become | undefined): Promise<Shell | undefined> {
    const alone = this.workers.size + this.opening.length === 1;
    const shell = await this.open(this.link, become);
    if (shell) return shell;
    if (!alone) {
      this.limit = Math.max(1, Math.min(this.limit, this.workers.size + this.opening.length - 1));
      return undefined;
    }
    const elsewhere = await this.openAnywhere(become);
    this.link = elsewhere.link;
    return elsewhere;
  }

  private async openAnywhere(become: Become | undefined): Promise<Shell> {
    for (const existing of this.links) {
      const shell = await this.open(existing, become);
      if (shell) return shell;
    }
    const link = await this.dial(this.closing.signal);
    this.links.push(link);
    const shell = await this.open(link, become);
    if (!shell) throw new UnreachableError('the SSH server refuses to open a session: check its MaxSessions');
    return shell;
  }

  private async open(link: Link, become: Become | undefined): Promise<Shell | undefined> {
    const channel = await link.open(reader(this.tag));
    if (this.closing.signal.aborted) {
      void channel?.close();
      link.close();
      throw this.closing.signal.reason;
    }
    if (!channel) return undefined;
    const shell = new Shell(link, channel, become, this.tag, this.sudo.needsTerminal);
    const unwatch = onAbort(this.closing.signal, () => shell.stop(this.closing.signal.reason));
    shell.ready.then(unwatch, unwatch);
    return shell;
  }
}

function sameUser(a: Become | undefined, b: Become | undefined): boolean {
  return a?.user === b?.user && a?.password === b?.password;
}
