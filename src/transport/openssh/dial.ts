import pLimit from 'p-limit';
import { type Target, UnreachableError } from '../connection.js';
import { unlessAborted } from '../deferred.js';
import type { Services } from '../link.js';
import { quote } from '../script.js';
import { Dropped, knock } from '../ssh/door.js';
import { MAX_JUMPS, shareJump } from '../ssh/jumps.js';
import { DEFAULTS } from '../ssh/options.js';
import { Answers } from './answers.js';
import { loginFailure } from './failure.js';
import { Master, type Question } from './master.js';
import { MuxLink } from './mux-link.js';
import { type Plan, planFor, planForJump } from './plan.js';

/** More would only make each process wait for the controller's cores, while its timeout runs. */
const processes = pLimit(32);
/** A token signs for one program at a time. */
const withToken = pLimit(1);

/** Logs in to a host with the OpenSSH program. */
export async function dial(target: Target, services: Services, signal: AbortSignal): Promise<MuxLink> {
  const plan = await unlessAborted(processes(planFor, target), signal);
  return logIn(plan, services, signal, 0);
}

function logIn(plan: Plan, services: Services, signal: AbortSignal, depth: number): Promise<MuxLink> {
  const { jump, place, proxyCommand } = plan;
  if (depth > MAX_JUMPS) throw new UnreachableError('ProxyJump leads round in a circle: give it "ProxyJump none"');
  return knock({ place, proxyCommand, attempts: 1 }, signal, async (inLine) => {
    const gate =
      jump &&
      (await shareJump(JSON.stringify(['openssh', jump, plan.configArgs, depth]), signal, async (unused) =>
        logIn(await planForJump(jump, plan), services, unused, depth + 1),
      ));
    try {
      const start = (): Promise<Master> => processes(() => startMaster(plan, gate?.link, services, signal));
      const master = await inLine(() => (plan.usesHardware ? withToken(start) : start()));
      return new MuxLink(master, plan, () => {
        master.stop();
        gate?.leave();
      });
    } catch (error) {
      // To ssh, a port that the jump host cannot reach looks like a host that hung up.
      const reason = error instanceof Dropped && !error.shed && (await gate?.link.cannotReach(plan.host, plan.port));
      gate?.leave();
      throw reason ? new Error(`the jump host ${gate?.link.plan.place} says: ${reason}`) : error;
    }
  });
}

async function startMaster(
  plan: Plan,
  gate: MuxLink | undefined,
  services: Services,
  signal: AbortSignal,
): Promise<Master> {
  signal.throwIfAborted();
  const answers = new Answers(plan, services);
  const allowedMs = plan.connectTimeoutMs + DEFAULTS.loginTimeoutMs;
  const late = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  function allowLogin(): void {
    clearTimeout(timer);
    const error = new UnreachableError(`${plan.place} did not finish the login within ${allowedMs / 1000} s`);
    timer = setTimeout(() => late.abort(error), allowedMs).unref();
  }
  const master: Master = new Master([...route(plan, gate), ...plan.args], plan.alias, (question: Question, log) => {
    clearTimeout(timer);
    return answers.to(question, log).finally(allowLogin);
  });
  allowLogin();
  try {
    if (await unlessAborted(unlessAborted(master.ready, late.signal), signal)) return master;
    throw await loginFailure(master.log, plan, answers.notes);
  } catch (error) {
    master.stop();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The option that takes ssh through a jump host's login. If that has gone, `false` keeps it from making another. */
function route({ host, port }: Plan, gate: MuxLink | undefined): string[] {
  if (!gate) return [];
  const socket = quote(gate.master.socket.replaceAll('%', '%%'));
  const command = `ssh -F /dev/null -o ProxyCommand=false -S ${socket} -W ${quote(`[${host}]:${port}`)} gate`;
  return ['-o', `ProxyCommand=${command.replaceAll('%', '%%')}`];
}
