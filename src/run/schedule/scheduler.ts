import { isSurelySkipped } from '../../load/selection.js';
import type { Block, Step } from '../../playbook/model.js';
import { type Deferred, deferred } from '../../transport/deferred.js';
import { flush } from '../handlers/flush.js';
import { notifiersIn } from '../handlers/notifiers.js';
import { numberKeyword } from '../keywords.js';
import { dispatch } from './dispatch.js';
import { FailureScope } from './failure-scope.js';
import { runInclude } from './include.js';
import { admitted, beginReport, type Lockstep, localsOf, selected } from './lockstep.js';
import { runMeta } from './meta.js';
import type { PlayHost } from './play-state.js';

/**
 * Runs a step on a lockstep's hosts. Every step is visited even when no host is left for it, so that whatever needs it
 * is released: a skipped step satisfies those that wait for it.
 */
export async function runStep(step: Step, lockstep: Lockstep): Promise<void> {
  if (step.kind === 'block') await (step.throttle ? runThrottled(step, lockstep) : runBlock(step, lockstep));
  else if (step.kind === 'flush') await flush(step, step.last ? 'last' : 'midway', lockstep, runStep);
  else {
    const chosen = lockstep.handler ? lockstep : { ...lockstep, hosts: selected(step, lockstep) };
    if (chosen.hosts !== lockstep.hosts) notePassed(step, lockstep, chosen.hosts, true);
    if (step.kind === 'include') await runInclude(step, chosen, runStep);
    else if (step.module.steersPlay) await runMeta(step, chosen, runStep);
    else await dispatch(step, chosen);
  }
  if (step.id || lockstep.ends.has(step)) endOf(step, lockstep).resolve();
}

/** Tells the hosts that did not go into a step that they are past the tasks in it which notify. */
function notePassed(step: Step, lockstep: Lockstep, except: readonly PlayHost[], leftOut: boolean): void {
  if (step.kind !== 'include' && notifiersIn(step).length === 0) return;
  const inside = new Set(except);
  for (const host of lockstep.hosts)
    if (!inside.has(host)) host.notifications.notePassed(step, localsOf(lockstep, host), { leftOut });
}

function endOf(step: Step, { ends }: Lockstep): Deferred<void> {
  const end = ends.get(step) ?? deferred();
  ends.set(step, end);
  return end;
}

async function runList(steps: readonly Step[], lockstep: Lockstep): Promise<void> {
  const { graph } = lockstep;
  const inWrittenOrder = steps.every(
    (step, index) => step.needs === undefined && graph.waitsFor(step).length === Math.min(index, 1),
  );
  if (inWrittenOrder) {
    for (const step of steps) await runStep(step, lockstep);
    return;
  }
  await Promise.all(
    steps.map(async (step) => {
      await Promise.all(graph.waitsFor(step).map((earlier) => endOf(earlier, lockstep).promise));
      await runStep(step, lockstep);
    }),
  );
}

async function runBlock(block: Block, outer: Lockstep): Promise<void> {
  const { onceKey } = block;
  const needsEntry = onceKey !== undefined || block.rescue.length + block.always.length > 0;
  const isDue = (host: PlayHost): boolean => block.repeats || !host.rolesRun.has(onceKey ?? '');
  const hosts = needsEntry ? admitted(block, outer).filter(isDue) : outer.hosts;
  const lockstep = { ...outer, hosts };
  const before = onceKey === undefined ? [] : hosts.map((host) => host.tasksRun);

  const role = block.origin === 'role' ? block.settings.roles.at(-1) : undefined;
  if (role)
    for (const host of outer.hosts) if (isAtWork(host)) host.notifications.enterRole(role, localsOf(outer, host));

  const kind = block.settings.dialect === 'jinja' ? 'rescued together' : 'rescued';
  const failures = block.rescue.length > 0 ? new FailureScope(kind, lockstep.failures) : lockstep.failures;
  await runList(block.body, { ...lockstep, failures });
  const cleanup = (): FailureScope => new FailureScope('cleanup', lockstep.failures);
  if (block.rescue.length > 0) {
    const failed = hosts.filter((host) => failures.hasFailed(host));
    await runList(block.rescue, { ...lockstep, failures: cleanup(), hosts: failed });
    for (const step of block.rescue) notePassed(step, { ...lockstep, hosts: hosts.filter(isAtWork) }, failed, false);
  }
  if (block.always.length > 0) await runList(block.always, { ...lockstep, failures: cleanup() });

  if (!role) return;
  hosts.forEach((host, index) => {
    host.leftRoles.delete(role);
    // A role whose every task was skipped has not run, and runs when it is next asked for.
    if (onceKey !== undefined && host.tasksRun !== before[index]) host.rolesRun.add(onceKey);
  });
}

function isAtWork({ ended, name, run }: PlayHost): boolean {
  return !ended && !run.host(name).out;
}

/** Lets only so many hosts be inside the block at a time. A host whose `throttle` is 0 does not queue. */
async function runThrottled(block: Block, lockstep: Lockstep): Promise<void> {
  const { play } = lockstep;
  const free: PlayHost[] = [];
  const queued: Promise<void>[] = [];
  const waves: PlayHost[][] = [];
  const hosts = admitted(block, lockstep);
  // Ansible content counts on hosts that go from task to task together, so those that may enter do so in step.
  const inWaves = block.settings.dialect === 'jinja' && hosts.length > 1;
  const enter = (entering: readonly PlayHost[]): Promise<void> =>
    runBlock(block, {
      ...lockstep,
      hosts: entering,
      failures: new FailureScope('turn', lockstep.failures),
      ends: new Map(),
      alone: true,
    });
  for (const host of hosts) {
    try {
      const width = numberKeyword(
        'throttle',
        block.throttle,
        play.scope(host, block.settings, localsOf(lockstep, host)),
      );
      const wave = waves.at(-1);
      if (!width) free.push(host);
      else if (inWaves && wave && wave.length < width) wave.push(host);
      else if (inWaves) waves.push([host]);
      else
        queued.push(
          play.throttle(block, width)(async () => (lockstep.failures.admits(host) ? enter([host]) : undefined)),
        );
    } catch (error) {
      const report = beginReport(block, host, lockstep);
      // The block's own condition may be what keeps its throttle from being read.
      if (isSurelySkipped(block.settings, report.scope)) free.push(host);
      else report.fault(error);
    }
  }
  const waveAfterWave = async (): Promise<void> => {
    for (const wave of waves) await enter(wave.filter((host) => lockstep.failures.admits(host)));
  };
  await Promise.all([...queued, waveAfterWave(), enter(free)]);
  endOf(block, lockstep).resolve();
}
