import { isSurelySkipped } from '../../load/selection.js';
import type { Task } from '../../playbook/model.js';
import { flagOption, numberKeyword } from '../keywords.js';
import type { HostTask } from '../task/call.js';
import { skipUnlessDue } from '../task/conditions.js';
import { statusOf } from '../task/outcome.js';
import { TaskRun } from '../task/task.js';
import { admitted, beginReport, type Lockstep, localsOf } from './lockstep.js';
import type { PlayHost, SharedOutcome } from './play-state.js';

/** Runs a task on a lockstep's hosts, within `-f`, `throttle` and `run_once`. */
export async function dispatch(task: Task, lockstep: Lockstep): Promise<void> {
  const hosts = admitted(task, lockstep);
  const [first] = hosts;
  if (!first) return;
  const { options } = task.settings;
  let once = task.module.runsOnce === true && !lockstep.alone;
  let width: number | undefined;
  if (options.run_once || options.throttle) {
    const report = beginReport(task, first, lockstep);
    try {
      once ||= flagOption(task.settings, 'run_once', report.scope) ?? false;
      width = numberKeyword('throttle', options.throttle, report.scope);
    } catch (error) {
      if (!isSurelySkipped(task.settings, report.scope)) {
        for (const host of hosts) beginReport(task, host, lockstep).fault(error);
        return;
      }
    }
  }
  if (once)
    await (lockstep.alone
      ? runOnceAcrossLocksteps(task, first, hosts, lockstep)
      : runOn(task, first, hosts, lockstep, true, bystanders(task, hosts, lockstep)));
  else if (width)
    await Promise.all(
      hosts.map((host) => lockstep.play.throttle(task, width)(() => runOn(task, host, [host], lockstep, false))),
    );
  else await Promise.all(hosts.map((host) => runOn(task, host, [host], lockstep, true)));
}

/** In Ansible, a result that is made once also reaches the hosts that did not come this way. */
function bystanders(task: Task, present: readonly PlayHost[], { play }: Lockstep): PlayHost[] {
  const here = new Set(present);
  return task.settings.dialect === 'jinja' ? play.hosts.filter((host) => !here.has(host)) : [];
}

function runOn(
  task: Task,
  host: PlayHost,
  sharers: readonly PlayHost[],
  lockstep: Lockstep,
  committed: boolean,
  others: readonly PlayHost[] = [],
): Promise<SharedOutcome | undefined> {
  const { run } = lockstep.play;
  return run.forks
    .use(host.name, async () => {
      // The host may have failed on another branch, or the run been stopped, while this waited for its slot.
      if (!lockstep.failures.admits(host, committed)) {
        const [next, ...rest] = sharers.filter((other) => other !== host);
        if (!next) return undefined;
        return { standIn: { next, rest } };
      }
      const report = beginReport(task, host, lockstep);
      run.emit({ type: 'start', ...report.identity });
      const learnt: HostTask['learnt'] = [];
      const hostTask = { task, host, sharers: [...sharers, ...others], locals: localsOf(lockstep, host), learnt };
      const outcome = await new TaskRun(
        hostTask,
        lockstep.handler ? undefined : lockstep.graph,
        report.identity,
        report.hidden,
      ).run(report.scope);
      report.conclude(outcome, sharers);
      if (statusOf(outcome) === 'skipped') warnIfOthersWould(task, host, sharers, lockstep);
      return { outcome, learnt };
    })
    .then((done) =>
      done?.standIn
        ? runOn(task, done.standIn.next, [done.standIn.next, ...done.standIn.rest], lockstep, committed, others)
        : done,
    );
}

/** The first host to arrive runs it. Those that come later wait for it, and share its result. */
async function runOnceAcrossLocksteps(
  task: Task,
  first: PlayHost,
  hosts: readonly PlayHost[],
  lockstep: Lockstep,
): Promise<void> {
  const { play } = lockstep;
  const time = first.onceCounts.get(task) ?? 0;
  for (const host of hosts) host.onceCounts.set(task, time + 1);
  const outcomes = play.onceOutcomes.get(task) ?? [];
  play.onceOutcomes.set(task, outcomes);
  const shared = outcomes[time] && (await outcomes[time]);
  if (!shared) {
    const running = runOn(task, first, hosts, lockstep, true);
    outcomes[time] = running;
    await running;
    return;
  }
  const { outcome, learnt } = shared;
  const failed = ['failed', 'unreachable'].includes(statusOf(outcome));
  for (const host of hosts) {
    for (const learn of learnt) learn(host.name);
    if (failed)
      beginReport(task, host, lockstep).conclude({ result: { ...outcome.result, failed, unreachable: false } });
  }
}

/** As in Ansible, only the first host's condition counts under run_once. That is seldom what was meant. */
function warnIfOthersWould(task: Task, first: PlayHost, sharers: readonly PlayHost[], lockstep: Lockstep): void {
  if (sharers.length < 2 || !task.settings.options.run_once || task.settings.when.length === 0) return;
  const holds = (host: PlayHost): boolean => {
    try {
      return !skipUnlessDue(task.settings, lockstep.play.scopeOf(host, task, localsOf(lockstep, host), new Set()));
    } catch {
      return false;
    }
  };
  const other = holds(first) ? undefined : sharers.find(holds);
  if (!other) return;
  const message = `run_once asks only ${first.name}, so the task was skipped, though its condition holds on ${other.name}`;
  first.run.say('warning', message, { at: task.at, fix: 'Drop run_once, or name the host with delegate_to.' });
}
