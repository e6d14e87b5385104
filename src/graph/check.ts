import type { Diagnostic, Problems } from '../document/diagnostic.js';
import type { Play, Playbook } from '../playbook/model.js';
import { stepName } from '../playbook/names.js';
import { stepsOf } from '../playbook/walk.js';
import { PlayOrder } from './order.js';
import { type EarlyRead, findEarlyReads, namesSetBy } from './reads.js';

export interface CheckedPlay {
  readonly play: Play;
  readonly order: PlayOrder;
  readonly earlyReads: readonly EarlyRead[];
}

/** Builds every graph that is known before the run. `declared` knows the inventory's and -e's variables. */
export function checkGraphs(
  playbook: Playbook,
  problems: Problems,
  declared: (name: string) => boolean,
): CheckedPlay[] {
  const setEarlier = new Set<string>();
  return playbook.plays.map((play) => {
    const order = new PlayOrder(play, problems);
    const earlyReads = findEarlyReads(play, order, (name) => setEarlier.has(name) || declared(name));
    for (const step of stepsOf(play)) {
      if (step.kind === 'task' || step.kind === 'include') for (const name of namesSetBy(step)) setEarlier.add(name);
    }
    return { play, order, earlyReads };
  });
}

/** A read of a later result in Ansible content may sit behind a condition that never holds, so that only warns. */
export function describeEarlyRead({ step, name, at, setter, racing }: EarlyRead): Diagnostic {
  const doubtful =
    !racing && (setter.register?.name !== name || (step.settings.dialect === 'jinja' && step.settings.when.length > 0));
  const need = setter.id
    ? `Add "${setter.id.name}" to this step's "needs".`
    : 'Give that task an "id", and add it to this step\'s "needs".';
  return {
    severity: doubtful ? 'warning' : 'error',
    message: `"${name}" is read here, but "${stepName(setter)}", which sets it, is not an ancestor of this step`,
    at,
    fix: racing ? need : 'Move that task before this one.',
    related: [{ message: `"${name}" is set here`, at: setter.register?.at ?? setter.at }],
  };
}
