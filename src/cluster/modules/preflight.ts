import { defineModule, TaskFailure } from '../../modules/module.js';
import { askRoom, readRoom } from '../observe/machine.js';
import { firewallWarnings } from '../plan/firewall.js';
import { foldersThatFill, notSkipped, roomRefusals } from '../plan/refusals.js';
import { checking } from '../settings/check.js';
import { nodeSettings } from '../settings/groups.js';
import { readSettings } from '../settings/read.js';
import { currentPlan } from './current-plan.js';
import { bulleted } from './findings.js';

export const clusterSettings = defineModule({
  name: 'cluster_settings',
  description: "Checks the host's settings. Those that need no facts have been checked before any connection.",
  example: 'cluster_settings:',
  args: {},
  control: true,
  checkVariables: checking(nodeSettings),
  plan(_, { scope }) {
    readSettings(nodeSettings, scope);
    return { result: {} };
  },
});

export const nodePreflight = defineModule({
  name: 'node_preflight',
  description:
    'Fails with every reason not to change the host. On a new node it also reads the open ports, the firewall and the free disk space.',
  example: 'node_preflight: { reaches_api_server: true }',
  args: {
    reaches_api_server: {
      type: 'bool',
      default: true,
      description: 'Whether a new node could connect to the API server.',
    },
  },
  control: true,
  async plan({ reaches_api_server }, context) {
    const { situation, refusals } = currentPlan(context);
    const all = [...refusals];
    if (!situation.membership.member) {
      const folders = foldersThatFill(situation);
      const room = readRoom(await askRoom(context, folders), folders);
      all.push(...notSkipped(situation, roomRefusals(situation, room, reaches_api_server)));
      for (const warning of firewallWarnings(situation, room.firewalls)) context.warn(warning);
    }
    if (all.length > 0) throw new TaskFailure(bulleted('Nothing was changed. Fix this first:', all));
    return { result: {} };
  },
});
