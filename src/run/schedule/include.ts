import { inputError } from '../../document/diagnostic.js';
import type { Dict } from '../../document/value.js';
import { graphOf } from '../../graph/order.js';
import { refuseDoomedInclude, UnreadableInclude } from '../../load/faults.js';
import { MAX_INCLUDE_DEPTH } from '../../playbook/context.js';
import type { Block, Include } from '../../playbook/model.js';
import { roleOf } from '../../playbook/walk.js';
import { toText } from '../../template/text.js';
import { resolveRaw, valueLayer } from '../../vars/resolve.js';
import { flagOption } from '../keywords.js';
import { allHold, skipUnlessDue } from '../task/conditions.js';
import { combine, labelOf, roundsOf } from '../task/loop.js';
import { type Outcome, outcomeOfError } from '../task/outcome.js';
import type { StepReport } from '../task/report.js';
import { admitted, beginReport, type Lockstep, localsOf, type RunStep } from './lockstep.js';
import type { PlayHost } from './play-state.js';

interface Inclusion {
  readonly body: Block;
  readonly locals: Dict;
}

/** Works out what each host includes, and runs the hosts that include the same thing in step. */
export async function runInclude(include: Include, lockstep: Lockstep, runStep: RunStep): Promise<void> {
  const { play } = lockstep;
  const queues = new Map<PlayHost, Inclusion[]>();
  const hosts = admitted(include, lockstep);
  for (const host of hosts) {
    const report = beginReport(include, host, lockstep);
    const queue: Inclusion[] = [];
    let outcome: Outcome;
    let once = false;
    try {
      once = flagOption(include.settings, 'run_once', report.scope) ?? false;
      outcome = choose(include, report, lockstep, queue);
    } catch (error) {
      outcome = { ...outcomeOfError(error), beyondRescue: error instanceof UnreadableInclude };
    }
    if (include.register) {
      play.run.resolver.setVars(
        host.name,
        'set_fact',
        valueLayer('register', { [include.register.name]: outcome.result }),
      );
    }
    report.conclude(outcome);
    if (!outcome.result.failed) queues.set(host, queue);
    if (!outcome.result.failed && queue.length === 0) host.notifications.notePassed(include, localsOf(lockstep, host));
    if (once) break;
  }
  play.run.sayLoadWarnings();
  for (let round = 0; [...queues.values()].some((queue) => round < queue.length); round++) {
    const groups = new Map<Block, Map<PlayHost, Dict>>();
    for (const [host, queue] of queues) {
      const next = queue[round];
      if (next) groups.set(next.body, (groups.get(next.body) ?? new Map<PlayHost, Dict>()).set(host, next.locals));
    }
    for (const [body, locals] of groups) {
      const role = roleOf(body);
      if (body.public && role) play.publish(role);
      await runStep(body, {
        ...lockstep,
        hosts: [...locals.keys()],
        locals,
        graph: graphOf(body),
        ends: new Map(),
        depth: lockstep.depth + 1,
      });
    }
  }
}

function choose(include: Include, { host, scope }: StepReport, lockstep: Lockstep, queue: Inclusion[]): Outcome {
  const { loop, settings } = include;
  const one = (round: Dict): { outcome: Outcome; label: string; last: boolean } => {
    const locals = { ...localsOf(lockstep, host), ...round };
    const inner = lockstep.play.scope(host, settings, locals);
    const label = loop ? labelOf(loop, round, inner) : '';
    const skip = skipUnlessDue(settings, inner);
    if (skip) return { outcome: skip, label, last: false };
    if (lockstep.depth >= MAX_INCLUDE_DEPTH) {
      throw inputError(
        `includes are nested more than ${MAX_INCLUDE_DEPTH} deep`,
        include.at,
        'Give the recursion a condition that ends it.',
      );
    }
    const args = resolveRaw(include.args, inner) as Dict;
    const body = host.run.loader.withinLimit(() =>
      include.load(Object.fromEntries(Object.entries(args).map(([key, value]) => [key, toText(value)]))),
    );
    graphOf(body);
    refuseDoomedInclude(body, lockstep.play.run.prepared.selection);
    queue.push({ body, locals });
    const result = { changed: false, failed: false, include: args.file ?? args.name ?? null, ...round };
    return { outcome: { result }, label, last: loop?.breakWhen !== undefined && allHold(loop.breakWhen, inner) };
  };
  if (!loop) return one({}).outcome;
  const rounds = roundsOf(loop, settings, scope);
  if (!Array.isArray(rounds)) return rounds;
  const items: ReturnType<typeof one>[] = [];
  for (const round of rounds) {
    if (items.at(-1)?.last) break;
    items.push(one(round));
  }
  return combine(items);
}
