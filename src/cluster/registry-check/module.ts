import { type Context, defineModule, type Host, type Result, TaskFailure } from '../../modules/module.js';
import { HOST_PATHS } from '../host-paths.js';
import { currentPlan } from '../modules/current-plan.js';
import { bulleted } from '../modules/findings.js';
import type { Situation } from '../plan/model.js';
import type { Steps } from '../plan/plan.js';
import { proxyVariables } from '../plan/proxy.js';
import { send } from './curl.js';
import { prove, told } from './prove.js';
import { type ProxyVariables, proxyFor } from './proxy.js';
import { type Target, targetsOf } from './targets.js';

export const registryCheck = defineModule({
  name: 'registry_check',
  description:
    'Asks each registry whose settings are about to change, from the node and with the declared CA, client certificate and login.',
  example: 'registry_check: { changing: "{{ runtime_changes.paths }}" }',
  args: {
    changing: { type: 'list', required: true, description: 'The paths that will be written or removed.' },
  },
  control: true,
  plan({ changing }, context) {
    const planned = currentPlan(context);
    const { steps, situation } = planned;
    const skipped = (skip_reason: string) => ({ result: { skipped: true, skip_reason } });
    if (!steps.settings.registry_check) return skipped('registry_check is off');
    const targets = targetsOf(planned, changing.map(String));
    if (targets.length === 0) return skipped("no registry's settings change");
    if (context.check) return skipped('a check tries no login');
    return {
      result: { changed: false },
      apply: (host) => checkRegistries(host, targets, proxyOf(steps, situation), context.warn),
    };
  },
});

/** The variables that the runtime will have: tsplay's, or else those that someone else gave the process. */
function proxyOf({ containerd }: Steps, situation: Situation): ProxyVariables {
  const found = situation.host.containerd;
  if (!containerd || containerd.proxy.lines.length > 0)
    return proxyVariables(situation, containerd?.proxy.kept.split(','));
  return !found || found.texts.has(HOST_PATHS.containerd_proxy) ? {} : found.environment;
}

export async function checkRegistries(
  host: Pick<Host, 'run'>,
  targets: readonly Target[],
  proxy: ProxyVariables,
  warn: Context['warn'],
): Promise<Result> {
  const verdicts = await Promise.all(
    targets.map((target) =>
      prove(target, (request) => send(host, { ...request, proxy: proxyFor(request.url, proxy) })),
    ),
  );
  const lines = (kind: 'refused' | 'unproved'): string[] =>
    targets.flatMap((target, index) => (verdicts[index]?.kind === kind ? told(target, verdicts[index].why) : []));
  for (const line of lines('unproved')) warn(`The settings are not proved for the registry ${line}`);
  if (lines('refused').length > 0)
    throw new TaskFailure(
      `${bulleted('The host could not pull with the declared registries:', lines('refused'))}\n` +
        'None of its registry settings were changed. Correct "registries", or set registry_check: false to write them anyway.',
    );
  return { proved: targets.filter((_, index) => verdicts[index]?.kind === 'proved').map(({ url }) => url) };
}
