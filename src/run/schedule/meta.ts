import type { Task } from '../../playbook/model.js';
import { roleOf } from '../../playbook/walk.js';
import { flush } from '../handlers/flush.js';
import { statusOf } from '../task/outcome.js';
import { TaskRun } from '../task/task.js';
import { admitted, beginReport, type Lockstep, localsOf, type RunStep } from './lockstep.js';
import type { PlayHost } from './play-state.js';

/** How long a lock waits for its run to log in again. */
const LOG_IN_SECONDS = 120;

/** Carries out a `meta` task for the hosts whose condition holds. */
export async function runMeta(task: Task, lockstep: Lockstep, runStep: RunStep): Promise<void> {
  const byAction = new Map<string, PlayHost[]>();
  const present = admitted(task, lockstep);
  for (const host of present) {
    const report = beginReport(task, host, lockstep);
    const hostTask = { task, host, sharers: [host], locals: localsOf(lockstep, host) };
    const outcome = await new TaskRun(hostTask, undefined, report.identity, report.hidden).run(report.scope);
    const action = statusOf(outcome) === 'ok' ? String(outcome.result.msg) : undefined;
    // A flush speaks through the handlers that it runs.
    if (action !== 'flush_handlers' && action !== 'noop') report.conclude(outcome);
    if (action !== undefined) byAction.get(action)?.push(host) ?? byAction.set(action, [host]);
  }
  for (const [action, hosts] of byAction) {
    if (action === 'flush_handlers') await flush(task, 'midway', { ...lockstep, hosts }, runStep);
    else if (action === 'refresh_inventory') refreshInventory(task, hosts, lockstep);
    else if (action === 'clear_host_errors') clearErrors(task, present, lockstep);
    else {
      // The play's last flush would be too late for what an earlier run left owed.
      const ending =
        action === 'end_host' ? hosts : action === 'end_play' || action === 'end_batch' ? lockstep.hosts : [];
      if (ending.length > 0 && !lockstep.handler) await flush(task, 'ended', { ...lockstep, hosts: ending }, runStep);
      await Promise.all(hosts.map((host) => act(action, task, host, lockstep)));
    }
  }
}

function refreshInventory(task: Task, hosts: readonly PlayHost[], lockstep: Lockstep): void {
  try {
    lockstep.play.run.resolver.refreshInventory();
  } catch (error) {
    for (const host of hosts) beginReport(task, host, lockstep).fault(error);
  }
}

/** As in Ansible, a failed host takes part again from the next play, or at once if it is here in an `always`. */
function clearErrors(task: Task, present: readonly PlayHost[], { play, failures }: Lockstep): void {
  const { run } = play;
  const asAnsible = task.settings.dialect === 'jinja';
  const goingOn = new Set(asAnsible ? present : []);
  for (const host of goingOn) failures.forgive(host);
  for (const host of play.hosts) host.ended ||= Boolean(run.host(host.name).out) && !goingOn.has(host);
  for (const name of play.allHosts) {
    const out = run.hosts.get(name)?.out;
    if (!out) continue;
    if (asAnsible && out === 'unreachable') {
      const message =
        'it was unreachable, so it comes back only in the next play. Ansible would take it through the rest of this one';
      run.say('warning', message, { host: name, at: task.at, fix: 'Put what it must still run in a play of its own.' });
    }
    run.setOut(name, undefined);
    if (asAnsible) run.host(name).cleared = { ...run.host(name).counts };
  }
  // A host that is elsewhere has missed steps while the play was stopped.
  if (play.hosts.every((host) => host.ended || goingOn.has(host))) play.stopped = undefined;
}

async function act(action: string, task: Task, host: PlayHost, lockstep: Lockstep): Promise<void> {
  const { play } = lockstep;
  const { run } = play;
  const role = roleOf(task);
  switch (action) {
    case 'end_host':
      host.ended = true;
      run.departures++;
      return;
    case 'end_play':
    case 'end_batch':
      play.ended ||= action === 'end_play';
      if (!play.hosts.every(({ ended }) => ended)) for (const each of play.hosts) each.ended = true;
      return;
    case 'end_role':
      if (role) host.leftRoles.add(role);
      return;
    case 'clear_facts':
      run.resolver.clearFacts(host.name);
      return;
    case 'reset_connection':
      run.changes.note({ host: host.name });
      await run.locks
        .across(host.name, LOG_IN_SECONDS, () => Promise.all(run.connections.of(host.name).map((each) => each.reset())))
        .catch((error: unknown) => beginReport(task, host, lockstep).fault(error));
  }
}
