import { setTimeout as sleep } from 'node:timers/promises';
import type { Dict } from '../../document/value.js';
import type { Graph } from '../../graph/graph.js';
import type { Loop } from '../../playbook/model.js';
import { failuresHaveException } from '../../template/release.js';
import { UnreachableError } from '../../transport/connection.js';
import { timerMs } from '../../transport/deferred.js';
import { valueLayer } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import type { Upcoming } from '../ahead/look-ahead.js';
import type { TaskIdentity } from '../events.js';
import type { Effect, Notification } from '../handlers/notifications.js';
import { numberKeyword } from '../keywords.js';
import { breathe } from './breathe.js';
import { type HostTask, ModuleCall, share } from './call.js';
import { allHold, skipUnlessDue } from './conditions.js';
import { invoke } from './invoke.js';
import { combine, labelled, roundsOf } from './loop.js';
import { type Outcome, outcomeOfError, statusOf, withException, withExceptionSuppressed } from './outcome.js';

const DEFAULT_RETRIES = 3;
const DEFAULT_DELAY = 5;

/** Runs one task on one host: its loop, condition and retries, and the notifications that it causes. */
export class TaskRun {
  /** What has been recorded as owed, and has to be settled when the task ends. */
  private readonly recorded = new Set<Notification>();

  constructor(
    private readonly hostTask: HostTask,
    private readonly graph: Graph | undefined,
    private readonly identity: TaskIdentity,
    private readonly hidden: boolean,
  ) {}

  async run(scope: HostScope): Promise<Outcome> {
    const { task, host } = this.hostTask;
    let outcome = await caught(() =>
      task.loop ? this.loop(task.loop, scope) : this.round(this.hostTask.locals, scope, { rounds: [], next: 0 }),
    );
    if (!outcome.items) outcome = withException(outcome, task);
    try {
      await host.notifications.settle([...this.recorded], effectOf(outcome));
    } catch (error) {
      if (!outcome.result.failed && !outcome.result.unreachable) outcome = outcomeOfError(error);
    }
    host.notifications.notePassed(task, this.hostTask.locals, { result: outcome.result });
    this.register(outcome.result);
    return outcome;
  }

  private async loop(loop: Loop, outer: HostScope): Promise<Outcome> {
    const { task, host } = this.hostTask;
    const rounds = roundsOf(loop, task.settings, outer);
    if (!Array.isArray(rounds)) return rounds;
    const items: { label: string; outcome: Outcome }[] = [];
    for (const [index, round] of rounds.entries()) {
      if (index > 0) await this.wait(numberKeyword('pause', loop.pause, outer) ?? 0);
      const locals = { ...this.hostTask.locals, ...round };
      const scope = host.play.scopeOf(host, task, locals);
      const stopped = host.run.interrupt.aborted;
      const outcome = stopped
        ? outcomeOfError(new Error(`interrupted with ${rounds.length - index} of ${rounds.length} items left`))
        : withException(await caught(() => this.round(locals, scope, { rounds, next: index + 1 })), task);
      const result = { ...outcome.result, ...round };
      // In Ansible, the label of a skipped item reads that item's result too.
      if (scope.asAnsible && result.skipped) this.register(result);
      items.push(labelled({ ...outcome, result, scope }, loop, round, scope));
      this.register(result);
      const lost = result.unreachable && outcome.delegate === undefined;
      if (stopped || lost || (loop.breakWhen && this.breaks(loop, scope, items))) break;
    }
    return combine(items);
  }

  /** A fault in `break_when` fails the item, and keeps what the earlier ones did. */
  private breaks(loop: Loop, scope: HostScope, items: { label: string; outcome: Outcome }[]): boolean {
    try {
      return allHold(loop.breakWhen ?? [], scope);
    } catch (error) {
      items.push({ label: 'break_when', outcome: outcomeOfError(error) });
      return true;
    }
  }

  private async round(locals: Dict, scope: HostScope, place: Omit<Upcoming, 'graph'>): Promise<Outcome> {
    const { task, host } = this.hostTask;
    const { run } = host;
    const skip = skipUnlessDue(task.settings, scope);
    if (skip || task.module.control) await breathe();
    if (skip) return skip;
    const retries = numberKeyword('retries', task.retries, scope) ?? (task.until ? DEFAULT_RETRIES : 0);
    let changedByRetry = false;
    let mayHaveChanged = false;
    for (let attempt = 1; ; attempt++) {
      const call = new ModuleCall(this.hostTask, locals, scope);
      const warnings: string[] = [];
      let invoked = await invoke(call, attempt === 1 ? { ...place, graph: this.graph } : undefined, {
        beforeChange: () => this.record(scope, true),
        progress: (sent, total) => run.emit({ type: 'progress', ...this.identity, sent, total }),
        warn: (message) => {
          warnings.push(message);
          run.say('warning', this.hidden ? 'a warning is hidden by no_log' : message, { host: host.name, at: task.at });
        },
      });
      const asAnsible = task.settings.dialect === 'jinja';
      if (asAnsible && warnings.length > 0) invoked = { ...invoked, result: { ...invoked.result, warnings } };
      const earlier = { changedEarlier: changedByRetry, cutOff: invoked.cutOff || mayHaveChanged };
      if (invoked.broken || invoked.result.skipped) return { ...invoked, ...earlier };
      const outcome = this.judge(invoked, scope, task.until || retries > 0 ? attempt : undefined);
      if (outcome.broken) return { ...outcome, cutOff: outcome.cutOff || mayHaveChanged };
      const polls = task.until && (retries > 0 || !asAnsible);
      const met = polls ? allHold(task.until, scope) : retries === 0 || !outcome.result.failed;
      if (met) {
        if (changedByRetry || statusOf(outcome) === 'changed')
          await this.record(scope, !call.check && !run.settings.check);
        return { ...outcome, ...earlier };
      }
      changedByRetry ||= statusOf(outcome) === 'changed';
      mayHaveChanged ||= Boolean(outcome.result.changed || outcome.cutOff);
      if (attempt <= retries) {
        run.emit({ type: 'retry', ...this.identity, attempt, attempts: retries + 1 });
        await this.wait(numberKeyword('delay', task.delay, scope) ?? DEFAULT_DELAY);
      }
      if (attempt > retries || run.interrupt.aborted) {
        const msg = outcome.result.msg || `"until" was still false after ${attempt} tries`;
        const overruled = asAnsible && attempt > retries && outcome.result.failed_when_result === false;
        if (overruled && outcome.result.changed) await this.record(scope, !call.check && !run.settings.check);
        return {
          ...outcome,
          overruled,
          cutOff: outcome.cutOff || mayHaveChanged,
          result: { ...outcome.result, failed: true, attempts: Math.min(attempt, retries || 1), msg },
        };
      }
    }
  }

  /** Applies `changed_when` and `failed_when`, which see the result under its registered name. */
  private judge(outcome: Outcome, scope: HostScope, attempts: number | undefined): Outcome {
    const { changedWhen, failedWhen, settings } = this.hostTask.task;
    let result = attempts === undefined ? outcome.result : { ...outcome.result, attempts };
    const update = (change: Dict): void => {
      result = { ...result, ...change };
      this.register(result);
    };
    let judging = 'changed_when';
    try {
      this.register(result);
      if (changedWhen) update({ changed: allHold(changedWhen, scope) });
      judging = 'failed_when';
      if (failedWhen) {
        const failed = allHold(failedWhen, scope);
        const why = `"failed_when" is true: ${failedWhen.map(({ source }) => source.trim()).join(' and ')}`;
        if (!failed && outcome.result.failed && settings.dialect === 'jinja' && failuresHaveException())
          result = withExceptionSuppressed(result);
        update({ failed, failed_when_result: failed, ...(failed && !result.msg && { msg: why }) });
      }
      return { ...outcome, result };
    } catch (error) {
      // The module's own failure is the better story: its result lacks what the condition expected.
      if (outcome.result.failed) return { ...outcome, broken: true };
      const fault = outcomeOfError(error);
      update({ ...fault.result, [`${judging}_result`]: fault.result.msg ?? null });
      return { ...fault, result, cutOff: Boolean(outcome.result.changed) };
    }
  }

  private async record(scope: HostScope, persist: boolean): Promise<void> {
    const { task, host } = this.hostTask;
    if (task.settings.notify.length === 0) return;
    const { notifications } = host;
    const fresh = [...new Set(notifications.resolve(task.settings, scope))].filter(
      (handler) => !this.recorded.has(handler),
    );
    for (const handler of fresh) this.recorded.add(handler);
    notifications.expect(fresh);
    if (!persist) return;
    await notifications.record([...this.recorded], task, this.identity.task).catch((error: unknown) => {
      // Ansible content may do all its work on the controller, for hosts that nobody can log in to.
      const needsNoHost = task.module.control && task.settings.dialect === 'jinja' && !host.run.host(host.name).reached;
      if (!needsNoHost || !(error instanceof UnreachableError)) throw error;
      const message = `the notification is not recorded, so it is lost if this run stops: ${error.message}`;
      host.run.say('warning', message, { host: host.name, at: task.at });
    });
  }

  private register(result: Dict): void {
    const { task, host } = this.hostTask;
    if (!task.register) return;
    const layer = valueLayer('register', { [task.register.name]: result }, task.register.at);
    share(this.hostTask, (name) => host.run.resolver.setVars(name, 'set_fact', layer));
  }

  private async wait(seconds: number): Promise<void> {
    const { task, host, sharers } = this.hostTask;
    const { changes, interrupt } = host.run;
    if (seconds <= 0) return;
    const isForOthers = sharers.length > 1 || task.settings.options.delegate_to;
    await changes.during(isForOthers ? {} : { host: host.name }, () =>
      sleep(timerMs(seconds), undefined, { signal: interrupt }).catch(() => undefined),
    );
  }
}

export async function caught(work: () => Outcome | Promise<Outcome>): Promise<Outcome> {
  try {
    return await work();
  } catch (error) {
    return outcomeOfError(error);
  }
}

/** An item that changed is owed its handlers even if another item failed. */
function effectOf(outcome: Outcome): Effect {
  const parts = outcome.items?.map((item) => item.outcome) ?? [outcome];
  if (parts.some((part) => part.changedEarlier || statusOf(part) === 'changed')) return 'changed';
  return parts.some((part) => part.cutOff || part.result.changed) ? 'doubtful' : 'unchanged';
}
