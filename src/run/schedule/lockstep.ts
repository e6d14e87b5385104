import type { Dict } from '../../document/value.js';
import type { Graph } from '../../graph/graph.js';
import type { Step } from '../../playbook/model.js';
import { toText } from '../../template/text.js';
import type { Deferred } from '../../transport/deferred.js';
import { resolveRaw } from '../../vars/resolve.js';
import { StepReport } from '../task/report.js';
import type { FailureScope } from './failure-scope.js';
import type { PlayHost, PlayState } from './play-state.js';

/**
 * Hosts that go through a graph in step. Under `strategy: linear` that is the whole batch; under `free`, and inside
 * a throttled block, each host has a lockstep of its own, or in Jinja content each wave of hosts.
 */
export interface Lockstep {
  readonly play: PlayState;
  readonly hosts: readonly PlayHost[];
  readonly failures: FailureScope;
  readonly graph: Graph;
  /** The ends of the steps that others wait for. */
  readonly ends: Map<Step, Deferred<void>>;
  /** The variables of the loops of the includes around it. */
  readonly locals: ReadonlyMap<PlayHost, Dict>;
  readonly depth: number;
  /** Set if other hosts go through the same steps in other locksteps. */
  readonly alone?: boolean;
  readonly handler?: boolean;
}

/** Runs a step on a lockstep's hosts. Steps that hold others are handed it, so that none imports the scheduler. */
export type RunStep = (step: Step, lockstep: Lockstep) => Promise<void>;

export function localsOf(lockstep: Lockstep, host: PlayHost): Dict {
  return lockstep.locals.get(host) ?? {};
}

export function beginReport(step: Step, host: PlayHost, lockstep: Lockstep): StepReport {
  return new StepReport(step, host, lockstep.play.scopeOf(host, step, localsOf(lockstep, host)), lockstep);
}

/** The lockstep's hosts that may start a step now. */
export function admitted(step: Step, lockstep: Lockstep): PlayHost[] {
  const inRole = (host: PlayHost): boolean =>
    lockstep.handler || !step.settings.roles.some((role) => host.leftRoles.has(role));
  return lockstep.hosts.filter((host) => inRole(host) && lockstep.failures.admits(host));
}

/** The lockstep's hosts on which the run's tags choose a step. */
export function selected(step: Step, lockstep: Lockstep): readonly PlayHost[] {
  const { prepared } = lockstep.play.run;
  const { hostTags } = step.settings;
  if (hostTags.length === 0 || !prepared.selection.byTags) {
    return prepared.selection.has(step) ? lockstep.hosts : [];
  }
  return admitted(step, lockstep).filter((host) => {
    const report = beginReport(step, host, lockstep);
    try {
      return prepared.selection.has(step, hostTags.flatMap((raw) => resolveRaw(raw, report.scope)).map(toText));
    } catch (error) {
      report.fault(error);
      return false;
    }
  });
}
