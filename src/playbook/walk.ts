import type { Block, Play, Role, Step, Task } from './model.js';

export function childrenOf(block: Block): Step[] {
  return [...block.body, ...block.rescue, ...block.always];
}

/** A step and all that is known to be inside it, in written order. */
export function* walk(step: Step): Generator<Step> {
  yield step;
  if (step.kind === 'block') for (const child of childrenOf(step)) yield* walk(child);
  else if (step.kind === 'include' && step.body) yield* walk(step.body);
}

export function tasksIn(step: Step): Task[] {
  return [...walk(step)].filter((found) => found.kind === 'task');
}

/** Every step of a play, its handlers' among them. */
export function stepsOf(play: Play): Step[] {
  return [...new Set([play.body, ...play.handlers.map((handler) => handler.step)].flatMap((step) => [...walk(step)]))];
}

export function roleOf(step: Step): Role | undefined {
  return step.settings.roles.at(-1);
}
