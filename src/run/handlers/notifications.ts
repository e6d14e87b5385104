import { basename } from 'node:path';
import { inputError } from '../../document/diagnostic.js';
import type { Dict } from '../../document/value.js';
import type { Role, Settings, Step, Task } from '../../playbook/model.js';
import { playName, stepName } from '../../playbook/names.js';
import { unknownHandlerFix } from '../../playbook/notify.js';
import type { Scope } from '../../template/template.js';
import { toText } from '../../template/text.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import type { RunEvent } from '../events.js';
import { type Identity, identityOf, namesRoleOf, playIdOf, taskIdOf } from './identity.js';
import { belongsTo, isCause, isDue, missingNotifier, type Place, resultsAsChanged } from './inheritance.js';
import type { Journal } from './journal.js';
import { type Notifier, Notifiers, notifiersIn, unknownIncludesIn } from './notifiers.js';
import { owedEvent } from './owed.js';
import { fileOf, type OwedRecord, type SecondRecord } from './record.js';
import { type BoundHandler, RoleUses } from './uses.js';

/**
 * What a task's end means for the handlers that it notifies. `doubtful` is a failure that may have changed something:
 * it stays owed if the host stops there, and is withdrawn if the play deals with the failure.
 */
export type Effect = 'changed' | 'unchanged' | 'doubtful';

/** `last` is the play's own final flush, and `ended` stands in for it after `meta: end_host` and its kin. */
export type FlushKind = 'midway' | 'last' | 'ended';

/** What the notifications of one host in one play need from the run. */
export interface NotificationContext extends Place {
  readonly host: string;
  readonly check: boolean;
  readonly dropOwed: readonly string[];
  scope(settings: Settings, locals: Dict): HostScope;
  journal(): Journal;
  emit(event: RunEvent): void;
}

/** One handler of one use of a role, from the first task that may notify it until it has run. */
export interface Notification {
  readonly identity: Identity;
  bound: BoundHandler;
  /** Its records in the journal, and the write of the latest. */
  readonly files: Set<string>;
  writing?: Promise<void>;
  causeId?: string;
  /** Tasks that recorded it and have not ended. */
  running: number;
  notified: boolean;
  /** What an earlier run left. */
  inherited?: OwedRecord;
  doubtful: boolean;
  /** Set if only a run of the handler that succeeds may clear it. */
  mustRun: boolean;
  /** In Jinja content, the handlers that have led to it in this flush. */
  via?: ReadonlySet<Notification>;
}

/** The handlers that one host is owed in one play, kept in step with the journal on the host. */
export class Notifications {
  private readonly byKey = new Map<string, Notification>();
  private readonly uses: RoleUses;
  private readonly notifiers: Notifiers;
  /** The records that this play has taken up or written. */
  private readonly taken = new Set<string>();
  private journal?: Journal;
  private opened = false;
  /** The notification whose handler is running. */
  private current?: Notification;

  constructor(private readonly context: NotificationContext) {
    this.uses = new RoleUses(context.play, context.scope);
    this.notifiers = new Notifiers(context.play, this.uses, context.scope);
  }

  /** Reads the journal, if that has not been done, and takes up the records that this play has handlers for. */
  async open(kind: FlushKind = 'midway'): Promise<Journal> {
    const { host, check, dropOwed, emit } = this.context;
    this.journal ??= this.context.journal();
    const { journal } = this;
    await journal.read();
    for (const [file, record] of [...journal.records]) {
      if (!dropOwed.includes(record.handler) || journal.known.has(file)) continue;
      journal.known.add(file);
      journal.settled.add(file);
      if (!check) await journal.remove(file);
      emit(owedEvent(host, record, 'dropped', check));
    }
    this.opened = true;
    this.takeUp(journal, kind);
    return journal;
  }

  /** Sends the journal's probe along with another, so that it costs no round trip. */
  openAlongside(): void {
    if (!this.journal) this.open().catch(() => undefined);
  }

  enterRole(role: Role, locals: Dict): void {
    if (this.uses.enter(role, locals) && this.opened && this.journal) this.takeUp(this.journal, 'midway');
  }

  /** Notes that the host is past a task, or past all the tasks in a step that it did not go into. */
  notePassed(step: Step, locals: Dict, how: { readonly leftOut?: boolean; readonly result?: Dict } = {}): void {
    for (const task of notifiersIn(step)) {
      const result = task.register && how.result;
      this.notifiers.passed.push({ task, locals, latest: this.uses.latest, leftOut: how.leftOut ?? false, result });
    }
    if (how.leftOut) for (const include of unknownIncludesIn(step)) this.notifiers.unknown.add(include);
  }

  /** Whether any task that notifies has had its turn. Until then nothing is due. */
  get hasPassed(): boolean {
    return this.notifiers.passed.length > 0;
  }

  owedNames(): string[] {
    const owed = [...this.byKey.values()].filter(({ notified, inherited }) => notified || inherited);
    return [...new Set(owed.map(({ bound }) => this.uses.nameOf(bound)))];
  }

  /** Each handler whose record is still on the host, with the reason if the run's tags are it. */
  leftOver(): string[] {
    return [...this.byKey.values()]
      .filter(({ files, inherited }) => files.size > 0 || inherited)
      .map((each) => {
        const missing = this.missingFor(each);
        const why = missing ? ` (this run left out "${stepName(missing)}", which may notify it)` : '';
        return `"${this.uses.nameOf(each.bound)}"${why}`;
      });
  }

  /** What a task's `notify` reaches. */
  resolve({ notify, roles }: Settings, scope: Scope): Notification[] {
    return notify.flatMap(({ topics, at }) =>
      [resolveRaw(topics, scope)].flat().flatMap((value) => {
        const topic = toText(value);
        const found = this.uses.reachedBy(topic, roles);
        if (found.length === 0) {
          const { play } = this.context;
          const message = `there is no handler "${topic}"`;
          if (!play.allowsMissingHandlers) throw inputError(message, at, unknownHandlerFix(play.handlers, topic));
          scope.warn?.(message);
        }
        return found.map((bound) => Object.assign(this.notificationOf(bound), { bound }));
      }),
    );
  }

  /** Call when a task may come to notify these, and `settle` when it has ended. */
  expect(notifications: readonly Notification[]): void {
    for (const each of notifications) each.running++;
  }

  /** Puts the records on the host. Await it before the change that causes them. */
  async record(notifications: readonly Notification[], task: Task, cause: string): Promise<void> {
    const journal = await this.open();
    for (const each of notifications) {
      if (each.files.size === 0) each.writing ??= this.write(each, journal, task, cause);
      await each.writing?.finally(() => {
        each.writing = undefined;
      });
    }
  }

  async settle(notifications: readonly Notification[], effect: Effect): Promise<void> {
    const { current } = this;
    for (const each of notifications) {
      each.running--;
      each.notified ||= effect === 'changed';
      each.doubtful ||= effect === 'doubtful';
      if (effect === 'changed' && current?.bound.handler.step.settings.dialect === 'jinja')
        each.via = new Set([...(current.via ?? []), current]);
    }
    for (const each of notifications) await this.clearIfDone(each);
  }

  /** What this run has notified and not yet run. */
  notified(): Notification[] {
    return [...this.byKey.values()].filter(({ notified }) => notified);
  }

  /** As in Ansible, handlers that notify each other in a circle go round it once in each flush. */
  beginFlush(): void {
    for (const each of this.byKey.values()) each.via = undefined;
  }

  /** What is to run at a flush. */
  due(kind: FlushKind): Notification[] {
    return [...this.byKey.values()].filter((each) => {
      const { inherited, notified, bound } = each;
      if (notified || !inherited) return notified && !each.via?.has(each);
      if (this.missingFor(each)) return false;
      const notifiers = this.notifiersOf(each);
      const rebound = notifiers.flatMap((one) => this.notifiers.reachedBy(one)?.get(each.identity.key) ?? []).at(-1);
      each.bound = rebound ?? bound;
      // A host that ends early has not set what the handlers of a later role may read.
      const { role } = bound.handler;
      const entered = !role || [...this.uses.latest.keys()].some(({ path }) => path === role.path);
      return isDue(inherited, bound.handler, notifiers, kind === 'last' || (kind === 'ended' && entered), this.context);
    });
  }

  /** Call before running a handler, with whose variables it answers. The record stays until `finish`. */
  begin(notification: Notification): { readonly locals: Dict; finish(succeeded: boolean): Promise<void> } {
    const { inherited, bound, identity } = notification;
    const results = inherited && resultsAsChanged(this.notifiersOf(notification));
    const { latest } = this.uses;
    this.uses.resume(bound.use);
    this.current = notification;
    Object.assign(notification, { notified: false, inherited: undefined, doubtful: false });
    notification.running++;
    const finish = async (succeeded: boolean): Promise<void> => {
      this.uses.latest = latest;
      this.current = undefined;
      notification.running--;
      notification.mustRun = !succeeded;
      for (const users of this.journal?.shared.values() ?? [])
        if (succeeded && users.has(this.userOf(identity))) users.set(this.userOf(identity), true);
      await this.clearIfDone(notification);
    };
    return { locals: { ...results, ...bound.use?.locals }, finish };
  }

  /** At the end of a play that the host got through. */
  async withdrawDoubts(): Promise<void> {
    for (const each of this.byKey.values()) {
      each.doubtful = false;
      if (each.via?.has(each)) each.notified = false;
      await this.clearIfDone(each);
    }
  }

  private takeUp(journal: Journal, kind: FlushKind): void {
    const { context, uses } = this;
    for (const [file, record] of journal.records) {
      if (this.taken.has(file) || journal.settled.has(file)) continue;
      // An include that the host has not reached may yet be, and only then are its variables known.
      const candidates = uses
        .all()
        .filter((bound) => namesRoleOf(record, bound.handler) && (kind === 'last' || !uses.isWaiting(bound)));
      for (const bound of candidates.reverse()) {
        const identity = identityOf(bound, uses, context.play);
        if (!belongsTo(record, bound.handler, identity, context)) continue;
        // Format 1 does not say which use it is for, so each of them runs the handler.
        const shared = record.version === 1 && (identity.particular || journal.shared.has(file));
        const users = journal.shared.get(file) ?? new Map<string, boolean>();
        if (shared && (uses.isWaiting(bound) || users.has(this.userOf(identity)))) continue;
        const notification = this.notificationOf(bound, identity);
        notification.inherited ??= record;
        if (record.version === 2) notification.causeId = record.causeId;
        if (!journal.known.has(file)) context.emit(owedEvent(context.host, record, 'due', context.check));
        journal.known.add(file);
        if (shared) journal.shared.set(file, users.set(this.userOf(identity), false));
        else {
          notification.files.add(file);
          this.taken.add(file);
          break;
        }
      }
    }
  }

  private userOf({ key, anyPlay }: Identity): string {
    return `${anyPlay || this.context.playbook.plays.indexOf(this.context.play)}\n${key}`;
  }

  private missingFor({ identity, inherited }: Notification): Step | undefined {
    return inherited && missingNotifier(inherited, this.notifiers.leftOut(identity.key), this.context);
  }

  private notifiersOf({ identity, inherited }: Notification): Notifier[] {
    return this.notifiers.passed.filter(
      (each) => this.notifiers.reachedBy(each)?.has(identity.key) ?? (inherited && isCause(inherited, each.task)),
    );
  }

  private async write(notification: Notification, journal: Journal, task: Task, cause: string): Promise<void> {
    const { play, playbook, mask, selectionId } = this.context;
    const { identity, bound } = notification;
    // A handler that another one notifies is due where that one was.
    notification.causeId = this.current?.causeId ?? taskIdOf(task);
    const record: SecondRecord = {
      version: 2,
      handler: mask(identity.name),
      role: bound.handler.role?.name ?? null,
      play: mask(playName(play)),
      playbook: basename(play.at.file),
      cause: mask(cause),
      since: new Date().toISOString(),
      useId: identity.useId,
      playId: playIdOf(play, playbook.plays, bound.handler),
      anyPlay: identity.anyPlay,
      causeId: notification.causeId,
      selectionId,
    };
    const file = fileOf(record);
    this.taken.add(file);
    // One that is kept for a later play must not be withdrawn because this task changed nothing.
    if (journal.records.has(file)) notification.mustRun = true;
    else await journal.write(record);
    notification.files.add(file);
  }

  private async clearIfDone(notification: Notification): Promise<void> {
    const { files, running, notified, inherited, doubtful, mustRun } = notification;
    if (running > 0 || notified || inherited || doubtful || mustRun) return;
    const cleared = [...files];
    files.clear();
    if (this.context.check) for (const file of cleared) this.journal?.settled.add(file);
    else await Promise.all(cleared.map((file) => this.journal?.remove(file)));
  }

  private notificationOf(
    bound: BoundHandler,
    identity: Identity = identityOf(bound, this.uses, this.context.play),
  ): Notification {
    const fresh = { identity, bound, running: 0, notified: false, doubtful: false, mustRun: false };
    const notification = this.byKey.get(identity.key) ?? { ...fresh, files: new Set<string>() };
    this.byKey.set(identity.key, notification);
    return notification;
  }
}
