import type { Scope } from '../../template/template.js';
import type { Script } from '../../transport/script.js';
import type { Distribution } from '../distributions.js';
import type { Cluster } from '../observe/cluster.js';
import type { Situation } from '../plan/model.js';
import type { Row } from '../reconfigure/row.js';
import { backupUpkeep } from './backup/upkeep.js';
import { certificatesUpkeep } from './certificates/upkeep.js';
import { endpointUpkeep } from './endpoint/upkeep.js';
import { imagesUpkeep } from './images/upkeep.js';
import { patchUpkeep } from './patch/upkeep.js';
import { resetUpkeep } from './reset/upkeep.js';

const UPKEEP = [endpointUpkeep, certificatesUpkeep, backupUpkeep, imagesUpkeep, patchUpkeep, resetUpkeep];

export function upkeepQuestions(
  scope: Scope,
  cluster: Cluster | null,
  distribution: Distribution,
): Record<string, Script> {
  return Object.assign({}, ...UPKEEP.map((each) => each.questions?.(scope, cluster, distribution)));
}

export function upkeepRows(situation: Situation): Row[] {
  return UPKEEP.flatMap((each) => each.rows?.(situation) ?? []);
}
