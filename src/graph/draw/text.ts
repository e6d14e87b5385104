import { inertInLogs, oneLine } from '../../document/safe-text.js';
import type { Drawing, Shape } from './drawing.js';

/** An outline. A step comes after the one above it, unless it says what it needs. */
export function drawText({ plays, arrows }: Drawing): string {
  const notified = new Map<string, string[]>();
  const rescuers = new Set(arrows.filter(({ kind }) => kind === 'rescue').map(({ to }) => to.id));
  for (const { from, to, kind } of arrows) {
    if (kind === 'notify') notified.set(from.id, [...(notified.get(from.id) ?? []), to.label]);
  }
  const lines = (
    { id, kind, label, purpose, when, name, needs, parts = [] }: Shape,
    own: string,
    below: string,
  ): string[] => {
    const notes = [
      name !== undefined && `id ${name}`,
      needs && `needs ${needs.join(', ') || 'nothing'}`,
      rescuers.has(id) && 'on failure',
      when.length > 0 &&
        `when ${when.map((test) => (when.length > 1 && / or /.test(test) ? `(${test})` : test)).join(' and ')}`,
      notified.has(id) && `notifies ${notified.get(id)?.join(', ')}`,
    ].flatMap((note) => (note ? `  [${oneLine(note)}]` : []));
    const title = kind === 'play' || kind === 'role' || kind === 'handler' ? `${kind} ${label}` : label;
    return [
      own + title + (purpose ? `: ${purpose}` : '') + notes.join(''),
      ...parts.flatMap((part, index) =>
        index < parts.length - 1
          ? lines(part, `${below}├─ `, `${below}│  `)
          : lines(part, `${below}└─ `, `${below}   `),
      ),
    ];
  };
  return inertInLogs(`${plays.map((play) => lines(play, '', '').join('\n')).join('\n\n')}\n`);
}
