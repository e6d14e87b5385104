import type { Dict } from '../document/value.js';
import type { Graph } from '../graph/graph.js';
import type { Step } from '../playbook/model.js';
import { toText } from '../template/text.js';
import type { Deferred } from '../transport/deferred.js';
import { resolveRaw } from '../vars/resolve.js';
import type { Guard } from './guard.js';
import type { Player, PlayState } from './play-state.js';
import { Turn } from './turn.js';

/**
 * Hosts that go through a graph in step. Under `strategy: linear` that is the whole batch; under `free`, and inside
 * a throttled block, each host has a frame of its own.
 */
export interface Frame {
  readonly play: PlayState;
  readonly players: readonly Player[];
  readonly guard: Guard;
  readonly graph: Graph;
  /** The ends of the steps that others wait for. */
  readonly ends: Map<Step, Deferred<void>>;
  /** The variables of the loops of the includes around it. */
  readonly locals: ReadonlyMap<Player, Dict>;
  readonly depth: number;
  /** Set if other hosts go through the same steps in other frames. */
  readonly alone?: boolean;
  readonly handler?: boolean;
}

/** Runs a step on a frame's hosts. Steps that hold others are handed it, so that none imports the scheduler. */
export type RunStep = (step: Step, frame: Frame) => Promise<void>;

export function localsOf(frame: Frame, player: Player): Dict {
  return frame.locals.get(player) ?? {};
}

export function beginTurn(step: Step, player: Player, frame: Frame): Turn {
  return new Turn(step, player, frame.play.scopeOf(player, step, localsOf(frame, player)), frame);
}

/** The frame's hosts that may start a step now. */
export function admitted(step: Step, frame: Frame): Player[] {
  const inRole = (player: Player): boolean =>
    frame.handler || !step.settings.roles.some((role) => player.leftRoles.has(role));
  return frame.players.filter((player) => inRole(player) && frame.guard.admits(player));
}

/** The frame's hosts on which the run's tags choose a step. */
export function selected(step: Step, frame: Frame): readonly Player[] {
  const { prepared, settings } = frame.play.run;
  const { hostTags } = step.settings;
  if (hostTags.length === 0 || !(settings.tags?.length || settings.skipTags?.length)) {
    return prepared.selection.has(step) ? frame.players : [];
  }
  return admitted(step, frame).filter((player) => {
    const turn = beginTurn(step, player, frame);
    try {
      return prepared.selection.has(step, hostTags.flatMap((raw) => resolveRaw(raw, turn.scope)).map(toText));
    } catch (error) {
      turn.fault(error);
      return false;
    }
  });
}
