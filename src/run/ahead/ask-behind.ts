import type { Host, Plan, Result } from '../../modules/module.js';
import type { Output, RunOptions } from '../../transport/connection.js';
import type { Script } from '../../transport/script.js';
import type { ModuleCall } from '../task/call.js';
import { guessCalls, guessProbes, type Upcoming } from './look-ahead.js';

/** The probe that the next call is expected to begin with. It is unknown for as long as that call's plan is busy. */
interface Question {
  readonly call: ModuleCall;
  script?: Script;
}

/**
 * Applies a plan. If it writes a file, the probe of the next call goes behind the write, and that call finds the answer
 * in the cache. So on a host where everything changes, a task costs one round trip and not two.
 */
export async function applyAndAskBehind(
  call: ModuleCall,
  apply: NonNullable<Plan['apply']>,
  host: Host,
  upcoming: Upcoming | undefined,
): Promise<Result | undefined> {
  const { task, host: owner } = call.hostTask;
  const { changes, abort } = owner.run;
  const { change } = call;
  const question = upcoming && task.module.writes && nextQuestion(call, upcoming);
  if (!question) return changes.during(change, () => apply(host));
  const cache = owner.run.probesOf(call.access.connection);
  const { subject } = question.call;
  let last: { readonly script: Script; readonly place: number; readonly probed: Output['probed'] } | undefined;
  const asking: Host['run'] = async (script, options) => {
    const place = changes.now;
    const behind = options?.leavesNoDaemon && !changes.isChanging(subject, change) ? question.script : undefined;
    const more: RunOptions = { ...options, thenProbe: behind && { script: behind, signal: cache.givenUp } };
    const output = await host.run(script, more);
    last = behind && { script: behind, place, probed: output.probed };
    return output;
  };
  const result = await changes.during(change, () => apply({ ...host, run: asking }));
  if (last?.probed) cache.keep(last.script, call.options(abort), subject, last.place, last.probed);
  return result;
}

function nextQuestion(current: ModuleCall, upcoming: Upcoming): Question | undefined {
  if (current.hostTask.host.run.probesOf(current.access.connection).isResting) return undefined;
  const [call] = guessCalls(current, upcoming, 1, 1);
  if (!call) return undefined;
  // A probe of one path is soon over, so little is lost if its task does not run. An edit has one path even where only
  // the host can say which, as with ~/.profile.
  if (call.subject.path === undefined && call.hostTask.task.module.writes?.kind !== 'edit') return undefined;
  const question: Question = { call };
  guessProbes(call, (script) => {
    question.script ??= script;
  });
  return question;
}
