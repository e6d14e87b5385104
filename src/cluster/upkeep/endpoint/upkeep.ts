import { unlessFaulty } from '../../../document/diagnostic.js';
import { nodeSettings } from '../../settings/groups.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSome } from '../../settings/read.js';
import type { Upkeep } from '../upkeep.js';
import { SERVICE_QUESTIONS, vipQuestions } from './observe.js';
import { endpointRows } from './plan.js';

export const endpointUpkeep: Upkeep = {
  questions(scope, _, distribution) {
    if (distribution.steps !== 'kubeadm') return {};
    const isControlPlane = hostsIn(scope, 'kube_control_plane').includes(String(scope.get('inventory_hostname')));
    const vip =
      isControlPlane && unlessFaulty(() => readSome(nodeSettings, ['control_plane_vip'], scope).control_plane_vip);
    return { ...SERVICE_QUESTIONS, ...(vip && vipQuestions(vip)) };
  },
  rows: endpointRows,
};
