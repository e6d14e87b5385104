import type { Block, Step } from '../playbook/model.js';
import { type Deferred, deferred } from '../transport/deferred.js';
import { isSkipped } from './conditions.js';
import { dispatch } from './dispatch.js';
import { flush } from './flush.js';
import { admitted, beginTurn, type Frame, localsOf, selected } from './frame.js';
import { Guard } from './guard.js';
import { runInclude } from './include.js';
import { numberKeyword } from './keywords.js';
import { runMeta } from './meta.js';
import type { Player } from './play-state.js';

/**
 * Runs a step on a frame's hosts. Every step is visited even when no host is left for it, so that whatever needs it
 * is released: a skipped step satisfies those that wait for it.
 */
export async function runStep(step: Step, frame: Frame): Promise<void> {
  if (step.kind === 'block') await (step.throttle ? runThrottled(step, frame) : runBlock(step, frame));
  else if (step.kind === 'flush') await flush(step, step.last, frame, runStep);
  else {
    const chosen = frame.handler ? frame : { ...frame, players: selected(step, frame) };
    if (step.kind === 'include') await runInclude(step, chosen, runStep);
    else if (step.module.name === 'meta') await runMeta(step, chosen, runStep);
    else await dispatch(step, chosen);
  }
  if (step.id || frame.ends.has(step)) endOf(step, frame).resolve();
}

function endOf(step: Step, { ends }: Frame): Deferred<void> {
  const end = ends.get(step) ?? deferred();
  ends.set(step, end);
  return end;
}

async function runList(steps: readonly Step[], frame: Frame): Promise<void> {
  const { graph } = frame;
  const inWrittenOrder = steps.every(
    (step, index) => step.needs === undefined && graph.waitsFor(step).length === Math.min(index, 1),
  );
  if (inWrittenOrder) {
    for (const step of steps) await runStep(step, frame);
    return;
  }
  await Promise.all(
    steps.map(async (step) => {
      await Promise.all(graph.waitsFor(step).map((earlier) => endOf(earlier, frame).promise));
      await runStep(step, frame);
    }),
  );
}

async function runBlock(block: Block, outer: Frame): Promise<void> {
  const { onceKey } = block;
  const needsEntry = onceKey !== undefined || block.rescue.length + block.always.length > 0;
  const players = needsEntry
    ? admitted(block, outer).filter((player) => !player.rolesRun.has(onceKey ?? ''))
    : outer.players;
  const frame = { ...outer, players };
  const before = onceKey === undefined ? [] : players.map((player) => player.tasksRun);

  const guard = block.rescue.length > 0 ? new Guard('rescued', frame.guard) : frame.guard;
  await runList(block.body, { ...frame, guard });
  const cleanup = (): Guard => new Guard('cleanup', frame.guard);
  if (block.rescue.length > 0) {
    await runList(block.rescue, {
      ...frame,
      guard: cleanup(),
      players: players.filter((player) => guard.failed.has(player)),
    });
  }
  if (block.always.length > 0) await runList(block.always, { ...frame, guard: cleanup() });

  if (block.origin !== 'role') return;
  const role = block.settings.roles.at(-1);
  players.forEach((player, index) => {
    if (role) player.leftRoles.delete(role);
    // A role whose every task was skipped has not run, and runs when it is next asked for.
    if (onceKey !== undefined && player.tasksRun !== before[index]) player.rolesRun.add(onceKey);
  });
}

/** Lets only so many hosts be inside the block at a time. A host whose `throttle` is 0 does not queue. */
async function runThrottled(block: Block, frame: Frame): Promise<void> {
  const { play } = frame;
  const free: Player[] = [];
  const turns: Promise<void>[] = [];
  const enter = (players: readonly Player[]): Promise<void> =>
    runBlock(block, { ...frame, players, guard: new Guard('turn', frame.guard), ends: new Map(), alone: true });
  for (const player of admitted(block, frame)) {
    try {
      const width = numberKeyword(
        'throttle',
        block.throttle,
        play.scope(player, block.settings, localsOf(frame, player)),
      );
      if (!width) free.push(player);
      else
        turns.push(play.throttle(block, width)(async () => (frame.guard.admits(player) ? enter([player]) : undefined)));
    } catch (error) {
      const turn = beginTurn(block, player, frame);
      // The block's own condition may be what keeps its throttle from being read.
      if (isSkipped(block, turn.scope)) free.push(player);
      else turn.fault(error);
    }
  }
  await Promise.all([...turns, enter(free)]);
  endOf(block, frame).resolve();
}
