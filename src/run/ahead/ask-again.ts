import type { Host, Plan, Result } from '../../modules/module.js';
import type { Output, RunOptions } from '../../transport/connection.js';
import type { Script } from '../../transport/script.js';
import type { ModuleCall } from '../task/call.js';

/**
 * Applies an edit, with its own probe behind the write. The next item of its loop mostly edits the same file, and then
 * finds the answer in the cache, so that each item costs one round trip and not two.
 */
export async function applyAndAskAgain(
  call: ModuleCall,
  apply: NonNullable<Plan['apply']>,
  host: Host,
  question: Script,
): Promise<Result | undefined> {
  const { run } = call.hostTask.host;
  const { change, subject } = call;
  let last: { readonly place: number; readonly probed: Output['probed'] } | undefined;
  const asking: Host['run'] = async (script, options) => {
    const place = run.changes.now;
    const isAlone = options?.leavesNoDaemon && !run.changes.isChanging(subject, change);
    const more: RunOptions = { ...options, thenProbe: isAlone ? question : undefined };
    const output = await host.run(script, more);
    last = { place, probed: output.probed };
    return output;
  };
  const result = await run.changes.during(change, () => apply({ ...host, run: asking }));
  const answer = await last?.probed;
  if (last && answer)
    run.probesOf(call.access.connection).keep(question, call.options(run.abort), subject, last.place, answer);
  return result;
}
