import type { PlayHost } from './play-state.js';

/**
 * - `play`: a failure here takes the host out of the run.
 * - `rescued`: the body of a block with a `rescue`. A failure goes no further.
 * - `rescued together`: the same, but any_errors_fatal sends every host to the rescue, as in Ansible.
 * - `cleanup`: a `rescue` or `always`. It runs whatever has failed around it.
 * - `turn`: a host's turn in a throttled block. It is finished even if another host stops the run meanwhile.
 * - `watch`: only notes what happens inside.
 */
type Kind = 'play' | 'rescued' | 'rescued together' | 'cleanup' | 'turn' | 'watch';

/** Decides which hosts may start a step, and carries a failure outwards to whatever deals with it. */
export class FailureScope {
  readonly failed = new Set<PlayHost>();
  /** Hosts that were kept from a step in here. */
  readonly cutShort = new Set<PlayHost>();

  /** Hosts whose failure was ignored, right under this guard. */
  readonly excused = new Set<PlayHost>();

  private failedForAll = false;

  constructor(
    private readonly kind: Kind,
    private readonly parent?: FailureScope,
  ) {}

  get rescues(): boolean {
    return this.hasRescue || (this.parent?.rescues ?? false);
  }

  private get hasRescue(): boolean {
    return this.kind === 'rescued' || this.kind === 'rescued together';
  }

  /** Whether the host has failed in here, or shares another's fatal failure. */
  hasFailed(host: PlayHost): boolean {
    return this.failedForAll || this.failed.has(host);
  }

  /** `committed` is for a step that other hosts have begun: a fatal failure among them does not hold this one back. */
  admits(host: PlayHost, committed: boolean = false): boolean {
    const { run } = host;
    const admitted =
      !run.interrupt.aborted &&
      !host.ended &&
      run.host(host.name).out !== 'unreachable' &&
      this.isOpen(host, committed);
    if (!admitted && !host.ended) this.noteCutShort(host);
    return admitted;
  }

  private noteCutShort(host: PlayHost): void {
    // What a rescued failure leaves out is not missing from the work around it.
    if (this.hasRescue && this.hasFailed(host)) return;
    this.cutShort.add(host);
    this.parent?.noteCutShort(host);
  }

  /** `fatal` is any_errors_fatal: unless the failure is rescued, it stops every host. */
  fail(host: PlayHost, fatal: boolean, beyondRescue: boolean = false): void {
    if (!this.hasRescue || !beyondRescue) {
      this.failed.add(host);
      this.failedForAll ||= fatal && this.kind === 'rescued together';
      if (this.hasRescue) return;
    }
    if (this.parent) this.parent.fail(host, fatal, beyondRescue);
    else takeOut(host, 'failed', fatal);
  }

  /** Lets a host go on after a failure that no rescue deals with. */
  forgive(host: PlayHost): void {
    if (this.hasRescue && this.hasFailed(host)) return;
    this.failed.delete(host);
    this.cutShort.delete(host);
    this.parent?.forgive(host);
  }

  private isOpen(host: PlayHost, committed: boolean): boolean {
    if (committed ? this.failed.has(host) : this.hasFailed(host)) return false;
    if (this.kind === 'cleanup') return true;
    return this.parent ? this.parent.isOpen(host, committed || this.kind === 'turn') : committed || !host.play.stopped;
  }
}

export function takeOut(host: PlayHost, why: 'failed' | 'unreachable', fatal: boolean): void {
  const { play, name } = host;
  const { run, hosts, maxFailPercentage } = play;
  if (run.host(name).out !== 'unreachable') run.setOut(name, why);
  if (fatal) play.stopped ??= `${name} ${why === 'failed' ? 'failed' : 'was unreachable'}, and any_errors_fatal is set`;
  if (maxFailPercentage === undefined) return;
  const out = hosts.filter((each) => run.host(each.name).out).length;
  if (out * 100 > maxFailPercentage * hosts.length) {
    play.stopped ??= `${out} of ${hosts.length} hosts failed, which is over max_fail_percentage (${maxFailPercentage})`;
  }
}
