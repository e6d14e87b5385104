import { isDict } from '../../../document/value.js';
import { defineModule, type Value } from '../../../modules/authoring.js';
import { findingsOf, hostOf } from '../../modules/findings.js';
import { bareRow } from '../../reconfigure/row.js';
import { conclude, fact, SETS_FACTS } from './facts.js';

export const etcdCompared = defineModule({
  name: 'etcd_compared',
  description:
    "Sets `etcd_is_ours`, which is false if another tool's etcd is in the group. If it is true, `plan_cluster` expects each host's differences.",
  example: '- etcd_compared: { surveys: "{{ etcd_surveys.results }}" }',
  args: { surveys: { type: 'list', default: [] as Value[], description: 'The results of a loop over `etcd_survey`.' } },
  ...SETS_FACTS,
  plan({ surveys }, context) {
    const isOurs = !surveys.some((result) => isDict(result) && isDict(result.survey) && result.survey.foreign);
    const hosts = [context.scope.get('ansible_play_hosts_all')].flat().map(String);
    if (isOurs) for (const host of hosts) findingsOf(context).etcdRows.set(host, null);
    const warnings = isOurs
      ? []
      : ['Another tool runs the etcd of the group "etcd", so it is neither compared nor changed.'];
    return conclude(context, { etcd_is_ours: isOurs }, { refusals: [], warnings });
  },
});

export const etcdDifferences = defineModule({
  name: 'etcd_differences',
  description: 'Lists what `etcd_process` found, for `plan_cluster`.',
  example: '- etcd_differences:',
  args: {},
  control: true,
  plan(_args, context) {
    const host = hostOf(context);
    const { runs, drift } = fact(context.scope, 'etcd_process');
    const closing = {
      component: 'etcd',
      action: runs ? 'restarts the member, 1 at a time' : 'starts the member',
      phase: 'etcd',
    } as const;
    findingsOf(context).etcdRows.set(
      host,
      drift.map((words) => bareRow(host, 'member process', words, 'as declared', closing)),
    );
    return { result: {} };
  },
});
