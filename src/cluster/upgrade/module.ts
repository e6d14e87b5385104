import { defineModule, TaskFailure } from '../../modules/module.js';
import { valueLayer } from '../../vars/resolve.js';
import { currentPlan } from '../modules/current-plan.js';
import { bulleted, NOT_OBSERVED } from '../modules/findings.js';
import { examine } from './examine.js';
import { planKeeping } from './plan.js';

export const upgradeCheck = defineModule({
  name: 'upgrade_check',
  description:
    "Finds what kubeadm's upgrade would drop from a node, and sets the fact `upgrade_plan`. It fails with all that cannot be kept. Except in a check, it pulls the new images and tries the flags on the new programs.",
  example: 'upgrade_check:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  async plan(_, context) {
    const { situation } = currentPlan(context);
    const { cluster } = situation;
    if (!cluster) throw new TaskFailure(NOT_OBSERVED);
    const member = { ...situation, cluster };
    const { steps, refusals, warnings } = planKeeping(member, await examine(context, member, !context.check));
    if (refusals.length > 0) throw new TaskFailure(bulleted('Nothing was upgraded. Fix this first:', refusals));
    for (const warning of warnings) context.warn(warning);
    context.controller.setVars('set_fact', valueLayer('upgrade_check', { upgrade_plan: steps }));
    return { result: context.check ? { msg: 'Flags are tried on the new version only in a real run.' } : {} };
  },
});
