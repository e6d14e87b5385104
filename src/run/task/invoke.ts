import { inputError } from '../../document/diagnostic.js';
import { isDict } from '../../document/value.js';
import type { Host, Plan, Result } from '../../modules/module.js';
import type { Output } from '../../transport/connection.js';
import { timerMs, unlessAborted } from '../../transport/deferred.js';
import type { Script } from '../../transport/script.js';
import { applyAndAskBehind } from '../ahead/ask-behind.js';
import { lookAhead, type Upcoming } from '../ahead/look-ahead.js';
import { numberKeyword } from '../keywords.js';
import type { ModuleCall } from './call.js';
import { completed, type Outcome, outcomeOfError, registeredDiff } from './outcome.js';

export interface Hooks {
  /** Awaited before anything changes on the host. */
  beforeChange(): Promise<void>;
  progress(sent: number, total: number): void;
  warn(message: string): void;
}

/** The kinds of write that leave the host as it was if they fail. */
const WHOLE_FILE = ['content', 'edit', 'download'];
const LONGEST_IN_ANSIBLE = 100_000_000;

/** Plans one call, and applies it unless that is a check. Without `upcoming`, every probe is asked afresh. */
export async function invoke(call: ModuleCall, upcoming: Upcoming | undefined, hooks: Hooks): Promise<Outcome> {
  const { task, host } = call.hostTask;
  const { run } = host;
  const seconds = numberKeyword('timeout', task.settings.options.timeout, call.scope);
  if (seconds && seconds > LONGEST_IN_ANSIBLE && task.settings.dialect === 'jinja') {
    const message = `"timeout" is at most ${LONGEST_IN_ANSIBLE.toLocaleString('en')} seconds`;
    throw inputError(message, task.settings.options.timeout?.at, 'Use 0 for no limit.');
  }
  const timeout = seconds ? new AbortController() : undefined;
  const timer =
    timeout &&
    setTimeout(() => timeout.abort(new Error(`the task timed out after ${seconds} s`)), timerMs(seconds ?? 0));
  const signal = timeout ? AbortSignal.any([run.abort, timeout.signal]) : run.abort;
  let applying = false;
  let allOrNothing = false;
  try {
    const ahead = task.module.volatile || run.settings.lookAhead === false ? undefined : upcoming;
    const plan = await unlessAborted(makePlan(call, ahead, signal, hooks), timeout?.signal);
    let result = { changed: plan.apply !== undefined, ...plan.result };
    const { apply, rehearse } = plan;
    if (rehearse && call.check) result = { ...result, ...(await rehearse(hostFor(call, signal, hooks))) };
    if (apply && !call.check) {
      const target = call.delegate ?? host.name;
      await run.locks.confirm(target);
      await hooks.beforeChange();
      applying = true;
      allOrNothing = !plan.piecemeal && WHOLE_FILE.includes(task.module.writes?.kind ?? '');
      const work = (): Promise<Result | undefined> =>
        applyAndAskBehind(call, apply, hostFor(call, signal, hooks), ahead);
      result = { ...result, ...(await (plan.awaySeconds ? run.locks.across(target, plan.awaySeconds, work) : work())) };
    }
    const diffs = call.diff ? plan.diffs : undefined;
    const registered = completed({ diff: diffs && registeredDiff(diffs, task.module), ...result });
    const outcome = { result: registered, diffs, delegate: call.delegate };
    const facts = outcome.result.ansible_facts;
    if (isDict(facts) && !task.module.control && !outcome.result.failed) {
      call.shareFacts((name) => run.resolver.setFacts(name, facts));
    }
    return outcome;
  } catch (error) {
    const outcome = outcomeOfError(signal.aborted ? signal.reason : error);
    if (seconds && timeout?.signal.aborted) outcome.result.timedout = { period: seconds };
    return {
      ...outcome,
      delegate: call.delegate,
      cutOff: applying && (signal.aborted || outcome.broken || !allOrNothing),
    };
  } finally {
    clearTimeout(timer);
  }
}

async function makePlan(
  call: ModuleCall,
  ahead: Upcoming | undefined,
  signal: AbortSignal,
  hooks: Hooks,
): Promise<Plan> {
  const { task, host } = call.hostTask;
  const { run } = host;
  let asked = 0;
  const probe = async (script: Script): Promise<Output> => {
    const { connection } = call.access;
    const options = call.options(signal);
    const first = ++asked === 1;
    const early = ahead && run.probesOf(connection).take(script, options);
    const known = early && (await unlessAborted(early, signal));
    if (known) return known;
    const answer = connection.probe(script, options);
    if (call.delegate === undefined) host.notifications.openAlongside();
    if (ahead && run.hosts.size > 1) run.changes.identify(call.subject.host, connection, { become: options.become });
    if (ahead && first && !early) lookAhead(call, ahead);
    return noteReached(call, await answer);
  };
  const planning = async (): Promise<Plan> => call.plan(probe, signal, hooks.warn);
  // Whatever a task waits for happens meanwhile, so nothing asked before the wait holds after it.
  const plan = await (task.module.volatile ? run.changes.during(call.change, planning) : planning());
  if (asked === 0) return plan;
  const cache = run.probesOf(call.access.connection);
  if (plan.apply && !call.check) {
    host.play.drifted.add(call.delegate ?? host.name);
    if (!task.module.freeForm) cache.changed();
  } else {
    host.play.drifted.delete(call.delegate ?? host.name);
    cache.converged();
  }
  return plan;
}

function hostFor(call: ModuleCall, signal: AbortSignal, hooks: Hooks): Host {
  return {
    run: async (script, options) =>
      noteReached(call, await call.access.connection.run(script, { ...call.options(signal), ...options })),
    reconnect: () => call.access.connection.reset(),
    progress: hooks.progress,
  };
}

function noteReached({ hostTask: { host }, delegate }: ModuleCall, output: Output): Output {
  if (delegate === undefined) host.run.host(host.name).reached = true;
  return output;
}
