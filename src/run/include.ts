import { inputError } from '../document/diagnostic.js';
import type { Dict } from '../document/value.js';
import { graphOf } from '../graph/order.js';
import { MAX_INCLUDE_DEPTH } from '../playbook/context.js';
import type { Block, Include } from '../playbook/model.js';
import { roleOf } from '../playbook/walk.js';
import { toText } from '../template/text.js';
import { resolveRaw, valueLayer } from '../vars/resolve.js';
import { allHold, skipUnlessDue } from './conditions.js';
import { admitted, beginTurn, type Frame, localsOf, type RunStep } from './frame.js';
import { flagOption } from './keywords.js';
import { combine, labelOf, roundsOf } from './loop.js';
import { type Outcome, outcomeOfError } from './outcome.js';
import type { Player } from './play-state.js';
import type { Turn } from './turn.js';

interface Inclusion {
  readonly body: Block;
  readonly locals: Dict;
}

/** Works out what each host includes, and runs the hosts that include the same thing in step. */
export async function runInclude(include: Include, frame: Frame, runStep: RunStep): Promise<void> {
  const { play } = frame;
  const queues = new Map<Player, Inclusion[]>();
  const players = admitted(include, frame);
  for (const player of players) {
    const turn = beginTurn(include, player, frame);
    const queue: Inclusion[] = [];
    let outcome: Outcome;
    let once = false;
    try {
      once = flagOption(include.settings, 'run_once', turn.scope) ?? false;
      outcome = choose(include, turn, frame, queue);
    } catch (error) {
      outcome = outcomeOfError(error);
    }
    if (include.register) {
      play.run.resolver.setVars(
        player.name,
        'set_fact',
        valueLayer('register', { [include.register.name]: outcome.result }),
      );
    }
    turn.conclude(outcome);
    if (!outcome.result.failed) queues.set(player, queue);
    if (once) break;
  }
  play.run.sayLoadWarnings();
  for (let round = 0; [...queues.values()].some((queue) => round < queue.length); round++) {
    const groups = new Map<Block, Map<Player, Dict>>();
    for (const [player, queue] of queues) {
      const next = queue[round];
      if (next) groups.set(next.body, (groups.get(next.body) ?? new Map<Player, Dict>()).set(player, next.locals));
    }
    for (const [body, locals] of groups) {
      const role = roleOf(body);
      if (include.public && role) play.publish(role);
      await runStep(body, {
        ...frame,
        players: [...locals.keys()],
        locals,
        graph: graphOf(body),
        ends: new Map(),
        depth: frame.depth + 1,
      });
    }
  }
}

function choose(include: Include, { player, scope }: Turn, frame: Frame, queue: Inclusion[]): Outcome {
  const { loop, settings } = include;
  const one = (round: Dict): { outcome: Outcome; label: string; last: boolean } => {
    const locals = { ...localsOf(frame, player), ...round };
    const inner = frame.play.scope(player, settings, locals);
    const label = loop ? labelOf(loop, round, inner) : '';
    const skip = skipUnlessDue(settings, inner);
    if (skip) return { outcome: skip, label, last: false };
    if (frame.depth >= MAX_INCLUDE_DEPTH) {
      throw inputError(
        `includes are nested more than ${MAX_INCLUDE_DEPTH} deep`,
        include.at,
        'Give the recursion a condition that ends it.',
      );
    }
    const args = resolveRaw(include.args, inner) as Dict;
    const body = include.load(Object.fromEntries(Object.entries(args).map(([key, value]) => [key, toText(value)])));
    graphOf(body);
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
