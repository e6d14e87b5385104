import { existing } from '../../observe/answers.js';
import { bareRow, refused } from '../../reconfigure/row.js';
import type { Upkeep } from '../upkeep.js';

/** Present from before a host is reset until it is. */
export const RESET_MARKER = '/var/lib/tsplay/resetting';

const AGAIN = refused('node', 'Run playbooks/reset-cluster.yaml again.');

export const resetUpkeep: Upkeep = {
  questions: () => ({ resetMarker: existing([RESET_MARKER]) }),
  rows: ({ declared, host }) =>
    host.upkeep.resetMarker?.out ? [bareRow(declared.host, 'the reset', 'cut off', 'finished', AGAIN)] : [],
};
