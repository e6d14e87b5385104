import { CLUSTER } from '../../settings/kubernetes.js';
import { group, STEERS, setting } from '../../settings/setting.js';
import { flag } from '../../settings/shape.js';

export const RESET = {
  reset_confirm: setting({
    shape: flag,
    default: false,
    description: '[Reset](lifecycle.md#reset-a-cluster) without asking. A run with no terminal needs it.',
    effect: STEERS,
  }),
};

/** A fault in any other setting must not keep a cluster from being reset. */
export const resetSettings = group({ ...RESET, kubernetes_distribution: CLUSTER.kubernetes_distribution });
