import type { Player } from './play-state.js';

/**
 * - `play`: a failure here takes the host out of the run.
 * - `rescued`: the body of a block with a `rescue`. A failure goes no further.
 * - `cleanup`: a `rescue` or `always`. It runs whatever has failed around it.
 * - `turn`: a host's turn in a throttled block. It is finished even if another host stops the run meanwhile.
 * - `watch`: only notes what happens inside.
 */
type Kind = 'play' | 'rescued' | 'cleanup' | 'turn' | 'watch';

/** Decides which hosts may start a step, and carries a failure outwards to whatever deals with it. */
export class Guard {
  readonly failed = new Set<Player>();
  /** Hosts that were kept from a step in here. */
  readonly cutShort = new Set<Player>();

  /** Hosts whose failure was ignored, right under this guard. */
  readonly excused = new Set<Player>();

  constructor(
    private readonly kind: Kind,
    private readonly parent?: Guard,
  ) {}

  get rescues(): boolean {
    return this.kind === 'rescued' || (this.parent?.rescues ?? false);
  }

  /** `committed` is for a step that other hosts have begun: a fatal failure among them does not hold this one back. */
  admits(player: Player, committed: boolean = false): boolean {
    const { run } = player.play;
    const admitted =
      !run.interrupt.aborted &&
      !player.ended &&
      run.host(player.name).out !== 'unreachable' &&
      this.isOpen(player, committed);
    if (!admitted && !player.ended) this.noteCutShort(player);
    return admitted;
  }

  private noteCutShort(player: Player): void {
    // What a rescued failure leaves out is not missing from the work around it.
    if (this.kind === 'rescued' && this.failed.has(player)) return;
    this.cutShort.add(player);
    this.parent?.noteCutShort(player);
  }

  /** `fatal` is any_errors_fatal: unless the failure is rescued, it stops every host. */
  fail(player: Player, fatal: boolean): void {
    this.failed.add(player);
    if (this.kind === 'rescued') return;
    if (this.parent) this.parent.fail(player, fatal);
    else takeOut(player, 'failed', fatal);
  }

  private isOpen(player: Player, committed: boolean): boolean {
    if (this.failed.has(player)) return false;
    if (this.kind === 'cleanup') return true;
    return this.parent
      ? this.parent.isOpen(player, committed || this.kind === 'turn')
      : committed || !player.play.stopped;
  }
}

export function takeOut(player: Player, why: 'failed' | 'unreachable', fatal: boolean): void {
  const { play, name } = player;
  const { run, players, maxFailPercentage } = play;
  if (run.host(name).out !== 'unreachable') run.setOut(name, why);
  if (fatal) play.stopped ??= `${name} ${why === 'failed' ? 'failed' : 'was unreachable'}, and any_errors_fatal is set`;
  if (maxFailPercentage === undefined) return;
  const out = players.filter((each) => run.host(each.name).out).length;
  if (out * 100 > maxFailPercentage * players.length) {
    play.stopped ??= `${out} of ${players.length} hosts failed, which is over max_fail_percentage (${maxFailPercentage})`;
  }
}
