import { basename } from 'node:path';
import { type Dict, isDict, put } from '../../document/value.js';
import type { Handler, Play, Playbook, Step, Task } from '../../playbook/model.js';
import { playName, stepName } from '../../playbook/names.js';
import { type Identity, namesRoleOf, playIdOf, taskIdOf } from './identity.js';
import { type Notifier, notifiersIn } from './notifiers.js';
import type { OwedRecord } from './record.js';

// The rules for a record that an earlier run left: which play and use it belongs to, and when its handler is due.

/** Where in the run a host is. */
export interface Place {
  readonly playbook: Playbook;
  readonly play: Play;
  readonly selectionId: string;
  mask(text: string): string;
  /** Whether the host is one of that play's. */
  takesPartIn(play: Play): boolean;
}

/** Whether a record is for this handler of this use, in this play. */
export function belongsTo(record: OwedRecord, handler: Handler, identity: Identity, place: Place): boolean {
  const { playbook, play, mask } = place;
  if (!namesRoleOf(record, handler)) return false;
  if (record.version === 1 ? mask(identity.name) !== record.handler : identity.useId !== record.useId) return false;
  const isIts = (each: Play): boolean => isPlayOf(record, handler, each, place);
  if (isIts(play)) return true;
  if (record.version === 1 && record.role !== null) return true;
  if (record.version === 2 && record.anyPlay) {
    const later = playbook.plays.slice(playbook.plays.indexOf(play) + 1);
    return !later.some((each) => isIts(each) && place.takesPartIn(each));
  }
  // The play has been renamed.
  return (
    [playbook.file, play.at.file].some((file) => basename(file) === record.playbook) && !playbook.plays.some(isIts)
  );
}

function isPlayOf(record: OwedRecord, handler: Handler, play: Play, { playbook, mask }: Place): boolean {
  return record.version === 1
    ? mask(playName(play)) === record.play
    : playIdOf(play, playbook.plays, handler) === record.playId;
}

export function isCause(record: OwedRecord, task: Task): boolean {
  return record.version === 1 ? stepName(task) === record.cause : taskIdOf(task) === record.causeId;
}

/** A notifying task that this run leaves out, though the run that was cut may not have got to it. */
export function missingNotifier(record: OwedRecord, leftOut: readonly Step[], place: Place): Step | undefined {
  if (record.version === 2 && record.selectionId === place.selectionId) return undefined;
  return leftOut.find(({ settings }) => !settings.tags.includes('never'));
}

/**
 * The handler runs where the run that was cut would have run it: at the first flush after the task that made the
 * change. `notifiers` are the handler's own, and `ending` is set at the last flush that the host will see.
 */
export function isDue(
  record: OwedRecord,
  handler: Handler,
  notifiers: readonly Notifier[],
  ending: boolean,
  place: Place,
): boolean {
  if (notifiers.some(({ task }) => isCause(record, task))) return true;
  if (!ending) return notifiers.length > 0 && !notifiersIn(place.play.body).some((task) => isCause(record, task));
  // Another play may use the role only to look at the host, and then the files may still be half written.
  const isAnothers = record.version === 2 && record.anyPlay && !isPlayOf(record, handler, place.play, place);
  return notifiers.length > 0 || !isAnothers;
}

/** The notifying tasks' results as changed: an earlier run made the change, and which items it touched is not known. */
export function resultsAsChanged(notifiers: readonly Notifier[]): Dict {
  const changed = (result: Dict): Dict => {
    if (result.skipped) return result;
    const { results } = result;
    const items = Array.isArray(results) && { results: results.map((item) => (isDict(item) ? changed(item) : item)) };
    return { ...result, changed: true, ...items };
  };
  const variables: Dict = {};
  for (const { task, result } of notifiers) {
    if (task.register && result) put(variables, task.register.name, changed(result));
  }
  return variables;
}
