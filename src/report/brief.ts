import { oneLine } from '../document/safe-text.js';
import type { PlayEvent, TaskEvent } from '../run/events.js';
import { groupBy, impersonal } from './words.js';

/** Reasons that name their host in some other way than the inventory does would otherwise take a line each. */
const MAX_REASONS = 3;

export interface Skip {
  readonly title: string;
  readonly hosts: readonly string[];
  readonly why: string;
}

/** The skips that a play with `output: brief` still tells of: those of a whole role, and that of the play itself. */
export class BriefPlay {
  private readonly told = new Set<string>();
  private readonly leftOut = new Map<string, TaskEvent>();

  constructor(readonly play: PlayEvent) {}

  /** The roles that hosts begin to skip with these results. */
  skippedRoles(events: readonly TaskEvent[]): Skip[] {
    for (const event of events) if (event.skippedWith?.kind === 'play') this.leftOut.set(event.host, event);
    const fresh = events.filter(({ host, skippedWith, reason }) => {
      const key = JSON.stringify([host, skippedWith, reason]);
      return skippedWith?.kind === 'role' && !this.told.has(key) && this.told.add(key);
    });
    return groupBy(fresh, wholeName).flatMap((group) => skipsOf(wholeName(group[0]), group, MAX_REASONS));
  }

  /** One line at most, for the hosts that the `when` of an `import_playbook` kept out. */
  skippedPlay(): Skip[] {
    return skipsOf(`the play "${this.play.play}"`, [...this.leftOut.values()], 1);
  }
}

function wholeName({ skippedWith }: TaskEvent): string {
  return skippedWith?.name ?? '';
}

function skipsOf(title: string, events: readonly TaskEvent[], most: number): Skip[] {
  const alike = groupBy(events, ({ reason = '', host }) => impersonal(reason, host));
  const line = (group: readonly TaskEvent[], others: string): Skip => ({
    title: oneLine(title),
    hosts: group.map(({ host }) => host),
    why: oneLine(group[0]?.reason ?? '') + (group.some(({ reason }) => reason !== group[0]?.reason) ? others : ''),
  });
  if (alike.length > most) return [line(events, '; -v gives the reasons of the others')];
  return alike.map((group) => line(group, ', and likewise for the others'));
}
