import { defineModule, type Module, TaskFailure } from '../../../modules/module.js';
import { valueLayer } from '../../../vars/resolve.js';
import { DISTRIBUTIONS } from '../../distributions.js';
import { confirm } from '../../modules/confirm.js';
import { bulleted, hostOf, perRun } from '../../modules/findings.js';
import { clusterFacts } from '../../modules/status.js';
import { checking } from '../../settings/check.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings } from '../../settings/read.js';
import { RESTORE_PATHS } from '../backup/paths.js';
import { planReset } from './plan.js';
import { resetSettings } from './settings.js';
import { type Held, surveyHost } from './survey.js';
import { RESET_MARKER } from './upkeep.js';

const surveyedIn = perRun(() => new Map<string, Held>());

const resetSurvey = defineModule({
  name: 'reset_survey',
  description: 'Reads what the host holds of a cluster, with no API server, and sets the fact `node_reset`.',
  example: 'reset_survey:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  checkVariables: checking(resetSettings),
  async plan(_, context) {
    const distribution = DISTRIBUTIONS[readSettings(resetSettings, context.scope).kubernetes_distribution];
    const held = await surveyHost(context, distribution);
    surveyedIn(context).set(hostOf(context), held);
    const node_reset = {
      due: held.holdsSomething,
      removal: { name: hostOf(context), ...held.folders },
      marker: { path: RESET_MARKER, text: `${JSON.stringify({ version: 1, ...held.folders })}\n` },
      leftovers: Object.values(RESTORE_PATHS),
    };
    const facts = { ...clusterFacts(null, distribution), node_reset };
    context.controller.setVars('set_fact', valueLayer('reset_survey', facts));
    return { result: {} };
  },
});

const resetConfirm = defineModule({
  name: 'reset_confirm',
  description:
    'Shows what the reset does. It fails if the hosts are not one cluster, or unless the operator agrees or `reset_confirm` is set. Run it once.',
  example: 'reset_confirm:',
  args: {},
  control: true,
  async plan(_, context) {
    const { scope, controller, check } = context;
    const all = new Set(['kube_control_plane', 'kube_node', 'k8s_cluster'].flatMap((name) => hostsIn(scope, name)));
    const { refusals, summary } = planReset(surveyedIn(context), hostsIn(scope, 'kube_control_plane'), [...all]);
    if (refusals.length > 0) throw new TaskFailure(bulleted('Nothing was changed:', refusals));
    controller.tell({ type: 'answer', lines: summary.length > 0 ? summary : ['No host holds a cluster.'], data: {} });
    if (summary.length > 0 && !check && !readSettings(resetSettings, scope).reset_confirm)
      await confirm(context, 'Destroy the cluster?', '-e reset_confirm=true');
    return { result: { changed: check && summary.length > 0 } };
  },
});

export const resetModules: readonly Module[] = [resetSurvey, resetConfirm];
