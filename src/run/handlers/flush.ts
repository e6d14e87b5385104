import { formatPosition, inputError } from '../../document/diagnostic.js';
import { graphOf } from '../../graph/order.js';
import type { Handler, Step } from '../../playbook/model.js';
import { FailureScope } from '../schedule/failure-scope.js';
import { admitted, beginReport, type Lockstep, type RunStep } from '../schedule/lockstep.js';
import type { PlayHost } from '../schedule/play-state.js';
import type { FlushKind, Notification } from './notifications.js';

const MAX_ROUNDS = 100;

/** Runs the handlers that are due, in the order that they are declared, and clears each one that succeeds. */
export async function flush(step: Step, kind: FlushKind, lockstep: Lockstep, runStep: RunStep): Promise<void> {
  const each = (work: (host: PlayHost) => Promise<unknown>): Promise<unknown> =>
    Promise.all(
      admitted(step, lockstep).map((host) =>
        work(host).catch((error: unknown) => beginReport(step, host, lockstep).fault(error)),
      ),
    );
  await each(async (host) => (kind !== 'midway' || host.notifications.hasPassed ? readJournal(host, kind) : undefined));
  if (!lockstep.handler) for (const host of lockstep.hosts) host.notifications.beginFlush();
  // As in Ansible, a host that ends early does not run what this run has notified. That stays in the journal.
  const heldBack = new Set(kind === 'ended' ? lockstep.hosts.flatMap((host) => host.notifications.notified()) : []);
  const dueOn = (host: PlayHost): Notification[] => host.notifications.due(kind).filter((one) => !heldBack.has(one));

  for (let round = 1, ran = true; ran && round <= MAX_ROUNDS + 1; round++) {
    const waiting = lockstep.hosts.filter((host) => dueOn(host).length > 0);
    ran = false;
    for (const place of waiting.length > 0 ? placesOf(lockstep.play.play.handlers) : []) {
      const queues = waiting.map((host) => ({
        host,
        due: dueOn(host).filter(({ bound }) => place.includes(bound.handler)),
      }));
      for (const [handler, due] of inStep(queues)) {
        const hosts = admitted(step, { ...lockstep, hosts: [...due.keys()] });
        if (hosts.length === 0) continue;
        ran = true;
        if (round <= MAX_ROUNDS) await runHandler(handler, due, step, { ...lockstep, hosts }, runStep);
        else for (const host of hosts) beginReport(step, host, lockstep).fault(endless(handler));
      }
    }
  }
  if (kind === 'last') await each(({ notifications }) => notifications.withdrawDoubts());
}

/** A role declares its handlers again with each use. They run together, where the last of them stands. */
function placesOf(handlers: readonly Handler[]): Handler[][] {
  const places = new Map<string, Handler[]>();
  for (const handler of handlers) {
    const key = formatPosition(handler.step.at);
    const earlier = places.get(key) ?? [];
    places.delete(key);
    places.set(key, [...earlier, handler]);
  }
  return [...places.values()];
}

/** Each host's first notification, then each one's second, with the hosts that run the same handler together. */
function* inStep(
  queues: readonly { readonly host: PlayHost; readonly due: readonly Notification[] }[],
): Generator<[Handler, Map<PlayHost, Notification>]> {
  for (let index = 0; queues.some(({ due }) => index < due.length); index++) {
    const groups = new Map<Handler, Map<PlayHost, Notification>>();
    for (const { host, due } of queues) {
      const next = due[index];
      if (next) groups.set(next.bound.handler, (groups.get(next.bound.handler) ?? new Map()).set(host, next));
    }
    yield* groups;
  }
}

function endless({ step }: Handler): Error {
  return inputError(`handlers have notified each other ${MAX_ROUNDS} times over`, step.at, 'Break the circle.');
}

/** A host that the play never reached is not connected to for this, unless the play has handlers that it may owe. */
async function readJournal({ name, play, run, notifications }: PlayHost, kind: FlushKind): Promise<void> {
  if (run.host(name).reached) await notifications.open(kind);
  else if (play.play.handlers.length > 0 && kind !== 'ended') {
    await notifications
      .open(kind)
      .catch((error: Error) =>
        run.say('warning', `cannot tell whether a handler is owed: ${error.message}`, { host: name }),
      );
  }
}

async function runHandler(
  { step }: Handler,
  due: ReadonlyMap<PlayHost, Notification>,
  flushing: Step,
  lockstep: Lockstep,
  runStep: RunStep,
): Promise<void> {
  const failures = new FailureScope('watch', lockstep.failures);
  const begun = lockstep.hosts.flatMap((host) => {
    const notification = due.get(host);
    return notification ? [{ host, ...host.notifications.begin(notification) }] : [];
  });
  const locals = new Map(begun.map((each) => [each.host, each.locals]));
  await runStep(step, { ...lockstep, failures, graph: graphOf(step), ends: new Map(), locals, handler: true });
  await Promise.all(
    begun.map(async ({ host, finish }) => {
      // A handler that failed is still owed, even if the play does not mind. In a block, a step may be optional.
      const excused = step.kind === 'task' && failures.excused.has(host);
      const succeeded = !excused && !failures.failed.has(host) && !failures.cutShort.has(host);
      await finish(succeeded).catch((error: unknown) => beginReport(flushing, host, lockstep).fault(error));
    }),
  );
}
