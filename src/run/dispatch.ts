import { isDict } from '../document/value.js';
import type { Task } from '../playbook/model.js';
import { valueLayer } from '../vars/resolve.js';
import { isSkipped } from './conditions.js';
import { admitted, beginTurn, type Frame, localsOf } from './frame.js';
import { flagOption, numberKeyword } from './keywords.js';
import type { Outcome } from './outcome.js';
import type { Player } from './play-state.js';
import { TaskRun } from './task.js';

/** These act on the whole run, so one host does them for all. */
const ONCE_BY_NATURE = ['add_host', 'pause'];

/** Runs a task on a frame's hosts, within `-f`, `throttle` and `run_once`. */
export async function dispatch(task: Task, frame: Frame): Promise<void> {
  const players = admitted(task, frame);
  const [first] = players;
  if (!first) return;
  const { options } = task.settings;
  let once = ONCE_BY_NATURE.includes(task.module.name) && !frame.alone;
  let width: number | undefined;
  if (options.run_once || options.throttle) {
    const turn = beginTurn(task, first, frame);
    try {
      once ||= flagOption(task.settings, 'run_once', turn.scope) ?? false;
      width = numberKeyword('throttle', options.throttle, turn.scope);
    } catch (error) {
      if (!isSkipped(task, turn.scope)) {
        for (const player of players) beginTurn(task, player, frame).fault(error);
        return;
      }
    }
  }
  if (once)
    await (frame.alone ? runOnceAcrossFrames(task, first, players, frame) : runOn(task, first, players, frame, true));
  else if (width)
    await Promise.all(
      players.map((player) => frame.play.throttle(task, width)(() => runOn(task, player, [player], frame, false))),
    );
  else await Promise.all(players.map((player) => runOn(task, player, [player], frame, true)));
}

function runOn(
  task: Task,
  player: Player,
  sharers: readonly Player[],
  frame: Frame,
  committed: boolean,
): Promise<Outcome | undefined> {
  const { run } = frame.play;
  return run.forks
    .use(player.name, async () => {
      // The host may have failed on another branch, or the run been stopped, while this waited for its slot.
      if (!frame.guard.admits(player, committed)) {
        const [next, ...rest] = sharers.filter((other) => other !== player);
        if (!next) return undefined;
        return { next, rest };
      }
      const turn = beginTurn(task, player, frame);
      run.emit({ type: 'start', ...turn.identity });
      const job = { task, player, sharers, locals: localsOf(frame, player) };
      const outcome = await new TaskRun(job, frame.handler ? undefined : frame.graph, turn.identity, turn.hidden).run(
        turn.scope,
      );
      turn.conclude(outcome, sharers);
      return outcome;
    })
    .then((done) =>
      done && 'next' in done ? runOn(task, done.next, [done.next, ...done.rest], frame, committed) : done,
    );
}

/** The first host to arrive runs it. Those that come later wait for it, and share its result. */
async function runOnceAcrossFrames(task: Task, first: Player, players: readonly Player[], frame: Frame): Promise<void> {
  const { play } = frame;
  const time = first.onceCounts.get(task) ?? 0;
  for (const player of players) player.onceCounts.set(task, time + 1);
  const outcomes = play.onceOutcomes.get(task) ?? [];
  play.onceOutcomes.set(task, outcomes);
  const shared = outcomes[time] && (await outcomes[time]);
  if (!shared) {
    const running = runOn(task, first, players, frame, true);
    outcomes[time] = running;
    await running;
    return;
  }
  const { resolver } = play.run;
  const { result } = shared;
  for (const player of players) {
    if (task.register)
      resolver.setVars(player.name, 'set_fact', valueLayer('register', { [task.register.name]: result }));
    if (isDict(result.ansible_facts)) {
      if (task.module.control)
        resolver.setVars(player.name, 'set_fact', valueLayer(task.module.name, result.ansible_facts));
      else resolver.setFacts(player.name, result.ansible_facts);
    }
    const turn = beginTurn(task, player, frame);
    if (result.failed || result.unreachable) turn.conclude({ result: { ...result, failed: true, unreachable: false } });
  }
}
