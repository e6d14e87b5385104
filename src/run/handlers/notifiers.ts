import { InputError } from '../../document/diagnostic.js';
import type { Dict } from '../../document/value.js';
import type { Include, Play, Settings, Step, Task } from '../../playbook/model.js';
import { tasksIn, walk } from '../../playbook/walk.js';
import { toText } from '../../template/text.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import { identityOf } from './identity.js';
import type { BoundHandler, LatestUses, RoleUses } from './uses.js';

/** A task with `notify` that a host has gone past. */
export interface Notifier {
  readonly task: Task;
  /** Set if --tags or the like left it out. A task that its own condition skips has had its turn. */
  readonly leftOut: boolean;
  readonly locals: Dict;
  readonly latest: LatestUses;
  /** What it registered. */
  readonly result?: Dict;
}

const found = new WeakMap<Step, Task[]>();

export function notifiersIn(step: Step): Task[] {
  const tasks = found.get(step) ?? tasksIn(step).filter(({ settings }) => settings.notify.length > 0);
  found.set(step, tasks);
  return tasks;
}

/** The includes whose tasks are known only if they run. Any of those tasks may notify any handler. */
export function unknownIncludesIn(step: Step): Include[] {
  return [...walk(step)].filter((each): each is Include => each.kind === 'include' && !each.body);
}

/** The notifying tasks that a host has gone past. What they reach is worked out only if a record asks. */
export class Notifiers {
  readonly passed: Notifier[] = [];
  /** The includes with unknown tasks that --tags or the like left out. */
  readonly unknown = new Set<Include>();
  private readonly reached = new Map<Notifier, Map<string, BoundHandler> | undefined>();

  constructor(
    private readonly play: Play,
    private readonly uses: RoleUses,
    private readonly scope: (settings: Settings, locals: Dict) => HostScope,
  ) {}

  /** The steps that were left out, and that notify the handler with this key or may do so. */
  leftOut(key: string): Step[] {
    const known = this.passed.filter((each) => each.leftOut && (this.reachedBy(each)?.has(key) ?? true));
    return [...known.map(({ task }) => task), ...this.unknown];
  }

  /** The handlers that it reaches, directly or through others, by key. Undefined if only its loop can say. */
  reachedBy(notifier: Notifier): Map<string, BoundHandler> | undefined {
    if (this.reached.has(notifier)) return this.reached.get(notifier);
    let reached: Map<string, BoundHandler> | undefined = new Map();
    try {
      this.follow(notifier.task.settings, notifier.locals, notifier.latest, reached);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (reached.size === 0) reached = undefined;
    }
    this.reached.set(notifier, reached);
    return reached;
  }

  private follow(settings: Settings, locals: Dict, latest: LatestUses, reached: Map<string, BoundHandler>): void {
    const scope = this.scope(settings, locals);
    const topics = settings.notify.flatMap((notify) => resolveRaw(notify.topics, scope)).map(toText);
    for (const bound of topics.flatMap((topic) => this.uses.reachedBy(topic, settings.roles, latest))) {
      const { key } = identityOf(bound, this.uses, this.play);
      if (reached.has(key)) continue;
      reached.set(key, bound);
      for (const task of notifiersIn(bound.handler.step))
        this.follow(task.settings, bound.use?.locals ?? {}, latest, reached);
    }
  }
}
