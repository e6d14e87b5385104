import type { Dict } from '../../document/value.js';
import type { Graph } from '../../graph/graph.js';
import { namesSetBy } from '../../graph/reads.js';
import type { Include, Step, Task } from '../../playbook/model.js';
import { tasksIn } from '../../playbook/walk.js';
import type { Script } from '../../transport/script.js';
import { type HostTask, ModuleCall } from '../task/call.js';
import { skipUnlessDue } from '../task/conditions.js';
import { roundsOf } from '../task/loop.js';

/** Where a call stands: the rounds of its loop that are still to come, and the graph that its task is in. */
export interface Upcoming {
  readonly rounds: readonly Dict[];
  readonly next: number;
  readonly graph?: Graph;
}

interface LineUp {
  readonly steps: readonly (Task | Include)[];
  readonly places: ReadonlyMap<Step, number>;
}

const MAX_LOOP_AHEAD = 1000;
const lineUps = new WeakMap<Graph, LineUp>();

/**
 * Plans the calls after `current` and throws the plans away, so that their probes share its round trip and wait in
 * the cache. A wrong guess costs nothing but a probe, so whatever goes wrong here is left for the task to meet.
 */
export function lookAhead(current: ModuleCall, upcoming: Upcoming): void {
  const { host } = current.hostTask;
  const { run } = host;
  const cache = run.probesOf(current.access.connection);
  const { reach } = cache;
  if (reach === 0) return;
  const send = cache.sender();
  // A loop that has just started goes out whole, so that it costs one round trip however long it is.
  const budget = reach + (upcoming.next === 1 ? Math.min(upcoming.rounds.length, MAX_LOOP_AHEAD) : 0);
  for (const call of guessCalls(current, upcoming, reach, budget)) {
    let probed = false;
    const planned = guessProbes(call, (script) => {
      probed = true;
      send(script, call.options(run.abort), call.subject);
    });
    // A command voids whatever is asked beyond it. One that asks nothing first is sure to run, and one with `creates`
    // is likely to on a host that has been needing changes.
    const isCommand = planned && call.hostTask.task.module.freeForm && !call.check;
    if (isCommand && (!probed || run.changes.isExposedTo(host.play.drifted, call.subject))) return;
  }
}

/**
 * The calls that are expected after `current` on its connection and as its user, among the next `reach` tasks and at
 * most `budget` calls.
 */
export function* guessCalls(
  current: ModuleCall,
  upcoming: Upcoming,
  reach: number,
  budget: number,
): Generator<ModuleCall> {
  const { host, task } = current.hostTask;
  const { connection, become } = current.access;
  if (task.settings.options.timeout) return;
  const unsettled = new Set<string>();
  let left = budget;
  for (const [hostTask, locals] of callsAfter(current.hostTask, upcoming, reach, unsettled)) {
    if (left-- <= 0) return;
    try {
      const scope = host.play.scopeOf(host, hostTask.task, locals, unsettled);
      if (skipUnlessDue(hostTask.task.settings, scope)) continue;
      if (hostTask.task.module.volatile) return;
      const call = new ModuleCall(hostTask, locals, scope);
      if (call.access.connection === connection && call.access.become?.user === become?.user) yield call;
    } catch {}
  }
}

/** Begins a call's plan, and tells `onProbe` what it asks. No answer ever comes. False if the plan fails at once. */
export function guessProbes(call: ModuleCall, onProbe: (script: Script) => void): boolean {
  const probe = async (script: Script): Promise<never> => {
    onProbe(script);
    return new Promise<never>(() => undefined);
  };
  try {
    Promise.resolve(call.plan(probe, call.hostTask.host.run.abort, () => undefined)).catch(() => undefined);
    return true;
  } catch {
    return false;
  }
}

/** As it goes, `unsettled` gains the variables that are set on the way. A call that reads one is not guessed at. */
function* callsAfter(
  hostTask: HostTask,
  { rounds, next, graph }: Upcoming,
  reach: number,
  unsettled: Set<string>,
): Generator<[HostTask, Dict]> {
  const pass = (step: Task | Include): void => {
    for (const name of new Set([step, ...tasksIn(step)].flatMap(namesSetBy))) unsettled.add(name);
  };
  pass(hostTask.task);
  for (let index = next; index < rounds.length; index++) yield [hostTask, { ...hostTask.locals, ...rounds[index] }];
  if (!graph) return;
  const { steps, places } = lineUp(graph);
  const { host, locals } = hostTask;
  let left = reach;
  for (let index = (places.get(hostTask.task) ?? steps.length) + 1; left > 0; index++) {
    const step = steps[index];
    if (!step) return;
    if (step.kind === 'task' && !step.module.control) {
      left--;
      const isGuessed = host.run.prepared.selection.has(step) && !step.settings.options.timeout;
      for (const round of isGuessed ? guessRounds(step, hostTask, unsettled) : [])
        yield [
          { ...hostTask, task: step },
          { ...locals, ...round },
        ];
    }
    pass(step);
  }
}

function guessRounds(task: Task, { host, locals }: HostTask, unsettled: ReadonlySet<string>): Dict[] {
  if (!task.loop) return [{}];
  try {
    const rounds = roundsOf(task.loop, task.settings, host.play.scopeOf(host, task, locals, unsettled));
    return Array.isArray(rounds) ? rounds : [];
  } catch {
    return [];
  }
}

/** The tasks and includes of a graph, in the order that they run when nothing fails. */
function lineUp(graph: Graph): LineUp {
  let found = lineUps.get(graph);
  if (!found) {
    const flatten = (step: Step): (Task | Include)[] => {
      if (step.kind === 'block') return [...step.body, ...step.always].flatMap(flatten);
      return step.kind === 'flush' ? [] : [step];
    };
    const steps = flatten(graph.root);
    found = { steps, places: new Map(steps.map((step, index) => [step, index])) };
    lineUps.set(graph, found);
  }
  return found;
}
