import { formatPosition } from '../../document/diagnostic.js';
import type { Dict } from '../../document/value.js';
import type { Handler, Play, Role, Settings, Step } from '../../playbook/model.js';
import { stepName } from '../../playbook/names.js';
import { answersTo, hasName, listensTo } from '../../playbook/notify.js';
import { childrenOf } from '../../playbook/walk.js';
import type { HostScope } from '../../vars/resolver.js';
import { displayName } from '../task/outcome.js';

/** A host's way through a role, once. `locals` are the variables of the loops of the includes around it. */
interface Use {
  readonly role: Role;
  readonly locals: Dict;
}

/** A handler of the play, or of one use of a role. */
export interface BoundHandler {
  readonly handler: Handler;
  /** Undefined until the host has entered the role. */
  readonly use?: Use;
}

/** The latest use of each role, in the order that they began. */
export type LatestUses = ReadonlyMap<Role, Use>;

const roleHandlers = new WeakMap<Role, Handler[]>();
const fixedRoles = new WeakMap<Play, Set<Role>>();

export function handlersOf(play: Play, role: Role): Handler[] {
  const handlers = roleHandlers.get(role) ?? play.handlers.filter((handler) => handler.role === role);
  roleHandlers.set(role, handlers);
  return handlers;
}

/** Whether a handler comes with an include, and so counts only once a host has reached that. */
export function isIncluded(play: Play, { role }: Handler): boolean {
  const within = (step: Step): Role[] =>
    step.kind === 'block' ? [...step.settings.roles.slice(-1), ...childrenOf(step).flatMap(within)] : [];
  const fixed = fixedRoles.get(play) ?? new Set(within(play.body));
  fixedRoles.set(play, fixed);
  return role !== undefined && !fixed.has(role);
}

/** The uses of roles that one host has been through in a play, and so the handlers that a notification reaches. */
export class RoleUses {
  latest: LatestUses = new Map();
  private readonly included: Use[] = [];

  constructor(
    private readonly play: Play,
    private readonly scope: (settings: Settings, locals: Dict) => HostScope,
  ) {}

  /** Says whether the role has handlers. Other roles are not kept track of. */
  enter(role: Role, locals: Dict): boolean {
    const [first] = handlersOf(this.play, role);
    if (!first) return false;
    const use = { role, locals };
    if (isIncluded(this.play, first)) this.included.push(use);
    this.resume(use);
    return true;
  }

  /** Makes a handler's use the latest, so that the handlers which it notifies belong to the same use. */
  resume(use: Use | undefined): void {
    if (use) this.latest = new Map([...[...this.latest].filter(([role]) => role !== use.role), [use.role, use]]);
  }

  /** As in Ansible, a later one wins over an earlier one of its name, and an included role's come last. */
  all(latest: LatestUses = this.latest): BoundHandler[] {
    const { play } = this;
    const waiting = play.handlers.filter(
      (handler) => isIncluded(play, handler) && !(handler.role && latest.has(handler.role)),
    );
    return [
      ...waiting.map((handler) => ({ handler })),
      ...play.handlers
        .filter((handler) => !isIncluded(play, handler))
        .map((handler) => ({ handler, use: handler.role && latest.get(handler.role) })),
      ...this.included
        .filter(({ role }) => latest.has(role))
        .flatMap((use) => handlersOf(play, use.role).map((handler) => ({ handler, use }))),
    ];
  }

  isWaiting({ handler, use }: BoundHandler): boolean {
    return !use && isIncluded(this.play, handler);
  }

  /** One handler of that name, and all that listen to it, for a task that is inside `roles`. */
  reachedBy(topic: string, roles: readonly Role[], latest: LatestUses = this.latest): BoundHandler[] {
    // A task of an include that the host did not go into would have found that role's handlers last of all.
    const isOwn = (bound: BoundHandler): boolean =>
      this.isWaiting(bound) && roles.some((role) => role === bound.handler.role);
    const all = this.all(latest).sort((a, b) => Number(isOwn(a)) - Number(isOwn(b)));
    const choose = (fitting: readonly BoundHandler[]): BoundHandler[] =>
      nearest(fitting.some(isOwn) ? fitting.filter(isOwn) : fitting, roles, latest);
    const named = all.filter((bound) => hasName(bound.handler) && answersTo(bound.handler, this.nameOf(bound), topic));
    const path = named.at(-1)?.handler.role?.path;
    const winner = choose(named.filter(({ handler }) => handler.role?.path === path));
    // A role's own task reaches only its own use. Any other task reaches each name that the role's uses give.
    const listeners = new Map<string, BoundHandler[]>();
    for (const bound of all.filter(({ handler }) => listensTo(handler, topic))) {
      const inside = roles.some((role) => role.path === bound.handler.role?.path);
      const key = formatPosition(bound.handler.step.at) + (inside ? '' : this.nameOf(bound));
      listeners.get(key)?.push(bound) ?? listeners.set(key, [bound]);
    }
    const found = [...[...listeners.values()].flatMap(choose), ...winner];
    const reached = found.filter((bound) => !this.isWaiting(bound) || isOwn(bound));
    return reached.length > 0 ? reached : found;
  }

  scopeOf({ handler, use }: BoundHandler): HostScope {
    return this.scope(handler.step.settings, use?.locals ?? {});
  }

  nameOf(bound: BoundHandler): string {
    const { step, listen } = bound.handler;
    if (step.name === undefined) return `${stepName(step)} on ${listen.join(', ')}`;
    return typeof step.name === 'string' ? step.name : displayName(step, this.scopeOf(bound));
  }

  /** Listeners may share a name, and each is owed by itself. */
  distinctName(bound: BoundHandler): string {
    const { handler, use } = bound;
    const name = this.nameOf(bound);
    const twins = this.play.handlers.filter(
      (other) => other.role === handler.role && this.nameOf({ handler: other, use }) === name,
    );
    const ordinal = twins.indexOf(handler);
    return ordinal > 0 ? `${name} (${ordinal + 1})` : name;
  }
}

/** Among the handlers of one role, the first of the task's own use, or else of the use that began last. */
function nearest(fitting: readonly BoundHandler[], roles: readonly Role[], latest: LatestUses): BoundHandler[] {
  const preferred = [...latest.values(), ...roles.flatMap((role) => latest.get(role) ?? [])];
  const own = preferred.findLast((use) => fitting.some((bound) => bound.use === use));
  const last = fitting.at(-1);
  const chosen = fitting.find(({ handler, use }) =>
    own ? use === own : use === last?.use && handler.role === last?.handler.role,
  );
  return chosen ? [chosen] : [];
}
