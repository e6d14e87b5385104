// The modules that decide what the role `certificates` does on a host.
import { unlessFaulty } from '../../../document/diagnostic.js';
import { defineModule, TaskFailure } from '../../../modules/module.js';
import { valueLayer } from '../../../vars/resolve.js';
import { DISTRIBUTIONS } from '../../distributions.js';
import { HOST_PATHS } from '../../host-paths.js';
import { currentPlan } from '../../modules/current-plan.js';
import { bulleted, hostOf, perRun } from '../../modules/findings.js';
import { Unreadable } from '../../observe/answers.js';
import { nodeSettings } from '../../settings/groups.js';
import { readSome } from '../../settings/read.js';
import { askHeld, layoutOf } from './ask.js';
import { clockDoubt, judge } from './judge.js';
import { diagnose, type Examined, forRescue } from './rescue.js';
import { turnOf } from './turn.js';
import { workOf } from './work.js';

export const certificatesPlan = defineModule({
  name: 'certificates_plan',
  description:
    'Sets the fact `certificates_work`: what is renewed and restarted on the host. It follows `node_observe`.',
  example: 'certificates_plan:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  plan(_, context) {
    const { work, warning } = turnOf(currentPlan(context).situation);
    if (warning) context.warn(warning);
    context.controller.setVars('set_fact', valueLayer('certificates_plan', { certificates_work: work }));
    return { result: {} };
  },
});

const examinedIn = perRun(() => new Map<string, Examined>());

export const certificatesExamine = defineModule({
  name: 'certificates_examine',
  description:
    "Reads a control-plane host's certificates when no API server answers, and sets `certificates_work` for those that have expired.",
  example: 'certificates_examine:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  async plan(_, context) {
    const { scope, controller } = context;
    const settings = readSome(nodeSettings, ['kubernetes_distribution', 'preflight_skip'], scope);
    const distribution = DISTRIBUTIONS[settings.kubernetes_distribution];
    // Whatever is wrong with the host, the cluster's own failure is reported next.
    const found = await askHeld(context, distribution, layoutOf(scope, null)).catch((error) => {
      if (error instanceof Unreadable) return error;
      throw error;
    });
    if (found instanceof Unreadable) return { result: { msg: found.message } };
    const { held, manifests } = found;
    const verdicts = forRescue(judge(held, distribution, 0));
    const doubt = clockDoubt(held.now, Date.now() / 1000, settings.preflight_skip);
    examinedIn(context).set(hostOf(context), { host: hostOf(context), verdicts, doubt });
    const declared = unlessFaulty(() => readSome(nodeSettings, ['kubeadm_cluster_configuration'], scope));
    const work = {
      ...workOf(verdicts, held, distribution, declared?.kubeadm_cluster_configuration ?? {}),
      ...{ components: manifests, program: distribution.name, programs: HOST_PATHS.programs },
    };
    controller.setVars('set_fact', valueLayer('certificates_examine', { certificates_work: work }));
    return { result: {} };
  },
});

export const certificatesDiagnose = defineModule({
  name: 'certificates_diagnose',
  description:
    'Returns `found` and a `msg` if `certificates_examine` has found why no API server answers. It then fails, unless a rescue is to follow and can succeed. Run it once.',
  example: 'certificates_diagnose: { rescues: false }',
  args: { rescues: { type: 'bool', required: true, description: 'Whether the playbook goes on to renew them.' } },
  control: true,
  plan({ rescues }, context) {
    const hosts = examinedIn(context);
    const diagnosis = diagnose([...hosts.values()]);
    hosts.clear();
    if (!diagnosis) return { result: { found: false } };
    const cause = bulleted('No API server answers, because of these certificates:', diagnosis.cause);
    if (diagnosis.refusals.length > 0)
      throw new TaskFailure(`${cause}\n${bulleted('Nothing was changed. Fix this first:', diagnosis.refusals)}`);
    if (!rescues) throw new TaskFailure(`${cause}\n"tsplay apply" renews them, and brings the cluster back.`);
    const next = 'They will be renewed, and what holds them restarted. The plan for the rest follows.';
    return { result: { found: true, msg: `${cause}\n${next}` } };
  },
});
