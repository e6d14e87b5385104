import type { Scope } from '../../template/template.js';
import type { Script } from '../../transport/script.js';
import type { Distribution } from '../distributions.js';
import type { Cluster } from '../observe/cluster.js';
import type { Situation } from '../plan/model.js';
import type { Row } from '../reconfigure/row.js';

/** Something that keeps a cluster running over the years, and has a phase of "tsplay apply" to itself. */
export interface Upkeep {
  /** They share the one probe of the host, and are answered in `host.upkeep`. */
  questions?(scope: Scope, cluster: Cluster | null, distribution: Distribution): Readonly<Record<string, Script>>;
  /** How one host differs, be it a member or not. */
  rows?(situation: Situation): Row[];
}
