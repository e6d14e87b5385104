import type { Task } from '../playbook/model.js';
import { roleOf } from '../playbook/walk.js';
import { flush } from './flush.js';
import { admitted, beginTurn, type Frame, localsOf, type RunStep } from './frame.js';
import { statusOf } from './outcome.js';
import type { Player } from './play-state.js';
import { TaskRun } from './task.js';

/** Carries out a `meta` task for the hosts whose condition holds. */
export async function runMeta(task: Task, frame: Frame, runStep: RunStep): Promise<void> {
  const byAction = new Map<string, Player[]>();
  for (const player of admitted(task, frame)) {
    const turn = beginTurn(task, player, frame);
    const job = { task, player, sharers: [player], locals: localsOf(frame, player) };
    const outcome = await new TaskRun(job, undefined, turn.identity, turn.hidden).run(turn.scope);
    const action = statusOf(outcome) === 'ok' ? String(outcome.result.msg) : undefined;
    // A flush speaks through the handlers that it runs.
    if (action !== 'flush_handlers' && action !== 'noop') turn.conclude(outcome);
    if (action !== undefined) byAction.get(action)?.push(player) ?? byAction.set(action, [player]);
  }
  for (const [action, players] of byAction) {
    if (action === 'flush_handlers') await flush(task, false, { ...frame, players }, runStep);
    else await Promise.all(players.map((player) => act(action, task, player, frame)));
  }
}

async function act(action: string, task: Task, player: Player, frame: Frame): Promise<void> {
  const { play } = frame;
  const { run } = play;
  const role = roleOf(task);
  switch (action) {
    case 'end_host':
      player.ended = true;
      return;
    case 'end_play':
    case 'end_batch':
      play.ended ||= action === 'end_play';
      if (!play.players.every(({ ended }) => ended)) for (const each of play.players) each.ended = true;
      return;
    case 'end_role':
      if (role) player.leftRoles.add(role);
      return;
    case 'clear_facts':
      run.resolver.clearFacts(player.name);
      return;
    case 'clear_host_errors':
      // As in Ansible, they take part again from the next play.
      for (const name of play.allHosts) {
        if (!run.hosts.get(name)?.out) continue;
        for (const each of play.players) each.ended ||= each.name === name;
        run.setOut(name, undefined);
      }
      return;
    case 'reset_connection':
      await run.probes
        .during(() => Promise.all(run.connections.of(player.name).map((connection) => connection.reset())))
        .catch((error: unknown) => beginTurn(task, player, frame).fault(error));
  }
}
