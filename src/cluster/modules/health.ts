import { type Context, defineModule } from '../../modules/module.js';
import { DISTRIBUTIONS } from '../distributions.js';
import { Unreadable } from '../observe/answers.js';
import { askSettings } from '../settings/groups.js';
import { readSettings } from '../settings/read.js';
import { askHostStatus } from '../status/host.js';
import { statusFrom, statusLines } from '../status/status.js';
import { layoutOf } from '../upkeep/certificates/ask.js';
import { findingsOf, hostOf } from './findings.js';
import { outcomeOf } from './status.js';

const answered = (context: Context) => [...findingsOf(context).answers.values()].find(Boolean) ?? null;

export const hostHealth = defineModule({
  name: 'host_health',
  description:
    "Asks about the host's kubelet, static pods and certificates, for `cluster_health`. It follows `cluster_ask`.",
  example: 'host_health:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const { kubernetes_distribution: name, kubernetes_api_timeout } = readSettings(askSettings, context.scope);
    const cluster = answered(context);
    const status = await askHostStatus(
      context,
      DISTRIBUTIONS[name],
      cluster,
      layoutOf(context.scope, cluster),
      kubernetes_api_timeout,
    ).catch((error) => {
      if (error instanceof Unreadable) return error.message;
      throw error;
    });
    findingsOf(context).statuses.set(hostOf(context), status);
    return { result: {} };
  },
});

export const clusterHealth = defineModule({
  name: 'cluster_health',
  description:
    "Gives the cluster's status as the playbook's answer. Each problem counts under `--fail-on-change`. Run it once.",
  example: 'cluster_health: { results: "{{ cluster_answers.results }}" }',
  args: {
    results: { type: 'list', required: true, description: 'The results of a loop of `cluster_ask` over the hosts.' },
  },
  control: true,
  plan({ results }, context) {
    const findings = findingsOf(context);
    const {
      cluster,
      hosts: [asked = ''],
      unknown,
    } = outcomeOf(results, findings);
    const inRun = [context.scope.get('ansible_play_hosts_all')].flat().map(String);
    const message = unknown.length > 0 ? `no API server answers (${unknown.join('; ')})` : 'there is no cluster';
    const status = statusFrom({
      cluster,
      absent: cluster ? undefined : { host: asked, component: 'cluster', message },
      hosts: new Map(inRun.map((host) => [host, findings.statuses.get(host) ?? 'it could not be reached'])),
    });
    context.controller.tell({ type: 'answer', lines: statusLines(status), data: status });
    for (const { host, component, message: running } of status.problems)
      context.controller.tell({
        type: 'difference',
        host,
        component,
        setting: null,
        key: 'health',
        running,
        declared: 'healthy',
        action: '',
      });
    return { result: {} };
  },
});
