import { inputError } from '../document/diagnostic.js';
import { graphOf } from '../graph/order.js';
import type { Handler, Step } from '../playbook/model.js';
import { admitted, beginTurn, type Frame, type RunStep } from './frame.js';
import { Guard } from './guard.js';
import type { Player } from './play-state.js';

const MAX_ROUNDS = 100;

/** Runs the handlers that are due, in the order that they are declared, and clears each one that succeeds. */
export async function flush(step: Step, last: boolean, frame: Frame, runStep: RunStep): Promise<void> {
  const { play } = frame;
  const each = (work: (player: Player) => Promise<unknown>): Promise<unknown> =>
    Promise.all(
      admitted(step, frame).map((player) =>
        work(player).catch((error: unknown) => beginTurn(step, player, frame).fault(error)),
      ),
    );
  await each(async (player) => (last || player.notifications.hasPassed ? readJournal(player) : undefined));
  for (let round = 1; ; round++) {
    let ran = false;
    for (const handler of play.play.handlers) {
      const due = frame.players.filter((player) => player.notifications.isDue(handler, last));
      const players = admitted(step, { ...frame, players: due });
      if (players.length === 0) continue;
      ran = true;
      if (round <= MAX_ROUNDS) await runHandler(handler, step, { ...frame, players }, runStep);
      else {
        const error = inputError(
          `handlers have notified each other ${MAX_ROUNDS} times over`,
          handler.step.at,
          'Break the circle.',
        );
        for (const player of players) beginTurn(step, player, frame).fault(error);
      }
    }
    if (!ran || round > MAX_ROUNDS) break;
  }
  if (last && step.kind === 'flush') await each(({ notifications }) => notifications.withdrawDoubts());
}

/** A host that the play never reached is not connected to for this, unless the play has handlers that it may owe. */
async function readJournal({ name, play, notifications }: Player): Promise<void> {
  const { run } = play;
  if (run.host(name).reached) await notifications.open();
  else if (play.play.handlers.length > 0) {
    await notifications
      .open()
      .catch((error: Error) =>
        run.say('warning', `cannot tell whether a handler is owed: ${error.message}`, { host: name }),
      );
  }
}

async function runHandler(handler: Handler, flushing: Step, frame: Frame, runStep: RunStep): Promise<void> {
  const { step } = handler;
  const guard = new Guard('watch', frame.guard);
  for (const { notifications } of frame.players) notifications.begin(handler);
  await runStep(step, { ...frame, guard, graph: graphOf(step), ends: new Map(), locals: new Map(), handler: true });
  await Promise.all(
    frame.players.map(async (player) => {
      // A handler that failed is still owed, even if the play does not mind. In a block, a step may be optional.
      const excused = step.kind === 'task' && guard.excused.has(player);
      const succeeded = !excused && !guard.failed.has(player) && !guard.cutShort.has(player);
      await player.notifications
        .finish(handler, succeeded)
        .catch((error: unknown) => beginTurn(flushing, player, frame).fault(error));
    }),
  );
}
