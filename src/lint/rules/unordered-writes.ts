import { stepName } from '../../playbook/names.js';
import { contradict, requirements } from '../conditions.js';
import { type Write, writesIn } from '../effects.js';
import type { PlayView } from '../play-view.js';
import type { Objection, Rule } from '../rule.js';
import { shown } from '../values.js';

/** Each write is compared with this many before it, which keeps a file that has thousands of them quick. */
const REACH = 8;

/** Which of two such tasks wins is down to timing, and two edits of one file can lose each other's lines. */
export const unorderedWrites: Rule = {
  name: 'unordered-writes',
  local: true,
  check(view) {
    const writes = writesIn(view);
    const folders = new Set(writes.filter(({ kind }) => kind === 'folder').map(({ path }) => path));
    const byPath = new Map<string, Write[]>();
    return writes.flatMap((write): Objection[] => {
      // What is put into a folder has a name of its own.
      if (write.kind === 'unpack' || (folders.has(write.path) && ['content', 'download'].includes(write.kind)))
        return [];
      const key = `${write.host}\n${write.path}`;
      const earlier = byPath.get(key) ?? [];
      const rival = earlier.findLast((other) => overlap(view, other, write));
      byPath.set(key, [...earlier.slice(-REACH), write]);
      if (!rival) return [];
      const need = rival.task.id ? `Add "${rival.task.id.name}"` : 'Give that task an "id", and add it';
      return [
        {
          step: write.task,
          at: write.at,
          message: `${shown(write.path)} is also written by "${stepName(rival.task)}", and the two may run at the same time`,
          fix: `${need} to this step's "needs".`,
          related: [{ message: 'the other write is here', at: rival.at }],
        },
      ];
    });
  },
};

function overlap(view: PlayView, a: Write, b: Write): boolean {
  if (a.task === b.task || (a.kind === b.kind && (a.kind === 'folder' || a.kind === 'removal'))) return false;
  if (view.precedes(a.task, b.task) || view.precedes(b.task, a.task)) return false;
  const [first = [], second = []] = [a, b].map(({ task }) => view.conditionsOf(task).flatMap(requirements));
  return !first.some((one) => second.some((other) => contradict(one, other)));
}
